description: A responder sends one NAK for a gap, so only the ack timeout repairs a lost NAK
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0, timeout: 8}
      - write: {size: 16KiB, remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 16KiB}
      - pair: client
faults:
  - drop: {packet: rc.WRITE, nth: 2}
  - drop: rc.NAK
expect:
  packets:
    - {packet: rc.WRITE, psn: 3}
    - {packet: rc.WRITE, psn: 0, gap: {min: 1047us, max: 1050us}}   # 4.096 us x 2^8
    - {packet: rc.ACK, psn: 3}
  count: {rc.NAK: 1, rc.WRITE: 8}
