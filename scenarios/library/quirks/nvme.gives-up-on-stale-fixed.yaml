description: An NVMe host that lost power tries again after a stale-connection REJ, and finds its data
hosts:
  host:
    steps:
      - nvme_connect: target
      - nvme_write
      - reboot: 1s
      - nvme_connect: target
      - nvme_read
  target:
    nvme_target: {}
expect:
  packets: [{packet: cm.REJ, reason: 10}, {packet: cm.DREQ, from: target}, {packet: cm.REQ, qid: 0}, cm.REP]
