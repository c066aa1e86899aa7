description: An NVMe host owes no retry for a stale REJ that comes after it has given up
hosts:
  host:
    steps:
      - nvme_connect: {to: target}
      - sleep: 10s
  target: {nvme_target: {}}
rules_only: true
faults:
  - crash: {host: target, at: 6.000034053s}
  - crash: {host: host, at: 2.000024999s, for: 1us}
  - delay: {packet: cm.REJ, from: target, nth: 1, by: 100s}
