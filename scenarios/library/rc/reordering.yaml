description: A packet that is overtaken costs a NAK and a resend, although nothing was lost
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0}
      - write: {size: 16KiB, remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 16KiB}
      - pair: client
faults:
  - delay: {packet: rc.WRITE, psn: 1, nth: 1, until: {packet: rc.WRITE, psn: 3}}
expect:
  packets:
    - {packet: rc.NAK, psn: 1, syndrome: 0x60}
    - {packet: rc.WRITE, psn: 1}
    - {packet: rc.ACK, psn: 3}
  metrics: {drops: 0, retransmits: 3, bytes_delivered: 16384}
