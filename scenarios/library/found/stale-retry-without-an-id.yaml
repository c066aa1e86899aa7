description: An NVMe host whose CM has no ID left for the retry after a stale REJ has not given up
rules_only: true
hosts:
  host:
    cm: {max_ids: 1}
    steps:
      - nvme_connect: {to: target, io_queues: 0}
      - reboot: 1s
      - nvme_connect: {to: target, io_queues: 0}
  target:
    nvme_target: {}
expect:
  packets: [{packet: cm.REJ, reason: 10}]
  count: {cm.REQ: 2}
