description: NVMe over Fabrics on iWARP, with a refused queue, writes and reads
network: {transport: iwarp}
hosts:
  host:
    steps:
      - nvme_connect: {to: target, recfmt: 1, expect: {nvme_status: INVALID_RECFMT}}
      - nvme_connect: {to: target, io_queues: 2}
      - nvme_write: {size: 32KiB, count: 4}
      - nvme_read: {size: 32KiB, count: 4}
      - nvme_disconnect
  target:
    nvme_target: {}
expect:
  packets:
    - {packet: mpa.REQ, port: 4420, qid: 0, ord: 0}
    - {packet: mpa.REP, rejected: true, nvme_status: 2}
    - {packet: rdmap.READ_REQ, from: target, read_size: 32KiB}
    - {packet: rdmap.SEND, from: target, opcode: 4}
