description: A host keeps the SQSIZE that its REQ gave, though the target posts fewer receives
hosts:
  host:
    steps:
      - nvme_connect: target
  target:
    nvme_target: {strict: true, receive_queue_size: 64}
expect:
  packets:
    - {packet: cm.REQ, qid: 1, hsqsize: 127}
    - {packet: cm.REP, crqsize: 64}
    - {packet: rc.SEND, from: host, qid: 1, sqsize: 127}
