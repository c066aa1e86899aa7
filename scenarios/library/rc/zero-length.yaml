description: An empty send, write or read takes one packet and one PSN, and needs no valid R_Key
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0}
      - send: {size: 0}
      - write: {size: 0, remote: server.buf, rkey: 0}
      - read: {size: 0, remote: server.buf, rkey: 0}
      - poll: {opcode: SEND}
      - poll: {opcode: RDMA_WRITE}
      - poll: {opcode: RDMA_READ, byte_len: 0}
      - query_qp: {sq_psn: 3}
  server:
    steps:
      - mr: {name: buf, size: 64}
      - pair: client
      - recv
      - poll: {opcode: RECV, byte_len: 0}
expect:
  packets:
    - {packet: rc.SEND, part: only, size: 0, psn: 0}
    - {packet: rc.WRITE, part: only, size: 0, psn: 1}
    - {packet: rc.READ_REQ, dma_length: 0, psn: 2}
    - {packet: rc.READ_RESP, part: only, size: 0, psn: 2}
