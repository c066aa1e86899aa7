description: An NVMe host whose retry after a stale REJ dies in a firmware command has not given up
rules_only: true
hosts:
  host:
    steps:
      - nvme_connect: target
      - reboot: 1s
      - nvme_connect: target
  target:
    nvme_target: {}
faults:
  - firmware: {host: host, command: WRITE_MTT, nth: 6, status: INTERNAL_ERR}
expect:
  packets: [{packet: cm.REJ, reason: 10}]
  count: {cm.REQ: 3}   # two queues, and the attempt that is refused
