description: One ACK covers 2^ack_req_freq packets, and one more ends the message
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0, ack_req_freq: 2}
      - write: {size: 40KiB, remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 40KiB}
      - pair: client
expect:
  packets:
    - {packet: rc.ACK, psn: 3, msn: 0}
    - {packet: rc.ACK, psn: 7, msn: 0}
    - {packet: rc.ACK, psn: 9, msn: 1}
  count: {rc.WRITE: 10, rc.ACK: 3}
