description: With quirk nvme.sqsize-from-crqsize, a target that compares SQSIZE with HSQSIZE refuses the Connect
hosts:
  host:
    quirks: [nvme.sqsize-from-crqsize]
    steps:
      - nvme_connect: {to: target, expect: CONNECT_INVALID_PARAM}
  target:
    nvme_target: {strict: true, receive_queue_size: 64}
expect:
  packets:
    - {packet: cm.REQ, qid: 1, hsqsize: 127}
    - {packet: cm.REP, crqsize: 64}
    - {packet: rc.SEND, from: host, qid: 1, sqsize: 63}
  violations: [nvme.sqsize-differs-from-hsqsize]
