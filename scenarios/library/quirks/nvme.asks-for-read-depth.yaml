description: With quirk nvme.asks-for-read-depth, a strict target rejects the admin queue with status 8
hosts:
  host:
    quirks: [nvme.asks-for-read-depth]
    steps:
      - nvme_connect: {to: target, expect: INVALID_ORD}
  target:
    nvme_target: {strict: true}
expect:
  packets: [{packet: cm.REQ, qid: 0, initiator_depth: 1}, {packet: cm.REJ, reason: 28, nvme_status: 8}]
  violations: [nvme.host-initiator-depth]
