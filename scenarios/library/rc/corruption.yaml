description: A packet with a bad CRC is dropped, and repaired like any other loss
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0}
      - write: {size: 12KiB, remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 12KiB}
      - pair: client
faults:
  - corrupt: {packet: rc.WRITE, nth: 2}
expect:
  packets: [{packet: rc.NAK, psn: 1, syndrome: 0x60}]
  metrics: {drops: 1, retransmits: 2, bytes_delivered: 12288}
