description: A queue of 32 entries has SQSIZE 31, which a target limited to 32 takes
hosts:
  host:
    steps:
      - nvme_connect: {to: target, expect: {queue_size: 32}}
  target:
    nvme_target: {max_queue_size: 32}
expect:
  packets:
    - {packet: rc.SEND, from: host, qid: 1, sqsize: 31}
    - {packet: rc.SEND, from: target, nvme_status: 0}
