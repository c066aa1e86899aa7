description: With quirk nvme.one-based-sqsize, a queue of the target's largest size is refused as one too large
hosts:
  host:
    quirks: [nvme.one-based-sqsize]
    steps:
      - nvme_connect: {to: target, expect: CONNECT_INVALID_PARAM}
  target:
    nvme_target: {max_queue_size: 32}
expect:
  packets:
    - {packet: rc.SEND, from: host, qid: 1, sqsize: 32}
    - {packet: rc.SEND, from: target, nvme_status: 0x182, result: 44}   # the offset of SQSIZE
  violations: [nvme.sqsize-above-mqes]
