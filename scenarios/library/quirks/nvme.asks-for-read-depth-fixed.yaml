description: An NVMe host asks for an initiator depth of 0, which a strict target takes
hosts:
  host:
    steps:
      - nvme_connect: target
  target:
    nvme_target: {strict: true}
expect:
  packets: [{packet: cm.REQ, qid: 0, initiator_depth: 0}, cm.REP]
  count: {cm.REJ: 0}
