description: A queue of 1024 entries is lowered to 128 by default, 256 at most, 128 with metadata and 16 at least
hosts:
  host:
    steps:
      - nvme_connect: {to: usual, queue_size: 1024, expect: {queue_size: 128}}
      - nvme_connect: {to: large, queue_size: 1024, expect: {queue_size: 256}}
      - nvme_connect: {to: metadata, queue_size: 1024, expect: {queue_size: 128}}
      - nvme_connect: {to: small, queue_size: 1024, expect: {queue_size: 16}}
      - nvme_connect: {to: large, expect: {queue_size: 128}}   # the host's own default
  usual: {nvme_target: {}}
  large: {nvme_target: {max_queue_size: 1024}}
  metadata: {nvme_target: {max_queue_size: 1024, metadata: true}}
  small: {nvme_target: {max_queue_size: 1}}
expect:
  packets:
    - {packet: cm.REQ, to: large, qid: 1, hrqsize: 256, hsqsize: 255}
    - {packet: cm.REP, crqsize: 256}
    - {packet: cm.REQ, to: small, qid: 1, hrqsize: 16, hsqsize: 15}
