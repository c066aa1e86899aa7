description: A host that is told to use 1024 entries lowers that to the target's 128
hosts:
  host:
    steps:
      - nvme_connect: {to: target, queue_size: 1024, expect: {queue_size: 128}}
  target:
    nvme_target: {}
expect:
  packets: [{packet: cm.REQ, qid: 1, hrqsize: 128, hsqsize: 127}, cm.REP]
