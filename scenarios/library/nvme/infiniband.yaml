description: Four I/O queues on InfiniBand share 64 writes and reads, and the data survives random loss
network: {transport: ib}
hosts:
  host:
    steps:
      - nvme_connect: {to: target, io_queues: 4, keep_alive: 0, expect: {io_queues: 4}}
      - nvme_write: {size: 32KiB, count: 64}
      - nvme_read: {size: 32KiB, count: 64}
      - nvme_disconnect
  target:
    nvme_target: {}
faults:
  - drop: {packet: rc.WRITE, probability: 1%}
  - drop: {packet: rc.READ_RESP, probability: 1%}
expect:
  packets: [{packet: cm.REQ, qid: 4}]
  count: {cm.REQ: 5}
  metrics: {drops: {min: 1}, bytes_delivered: {min: 4194304}}
