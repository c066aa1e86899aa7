description: An ID that a rewritten REP gave is still held after the adapter's reset
hosts:
  host:
    steps:
      - nvme_connect: {to: target}
      - nvme_connect: {to: target}
  target: {nvme_target: {}}
rules_only: true
faults:
  - rewrite: {packet: cm.REP, from: target, nth: 1, set: {local_comm_id: 0xb91044b2}}
  - catastrophic: {host: host, at: 20.757us}
