description: PSNs wrap at 24 bits, and go-back-N crosses the wrap
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0xfffffe}
      - write: {size: 16KiB, remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
      - query_qp: {sq_psn: 2}
  server:
    steps:
      - mr: {name: buf, size: 16KiB}
      - pair: client
faults:
  - drop: {packet: rc.WRITE, psn: 0xffffff, nth: 1}
expect:
  packets:
    - {packet: rc.WRITE, psn: 0}
    - {packet: rc.NAK, psn: 0xffffff, syndrome: 0x60}
    - {packet: rc.WRITE, psn: 0xffffff}
    - {packet: rc.ACK, psn: 1}
  metrics: {retransmits: 3, bytes_delivered: 16384}
