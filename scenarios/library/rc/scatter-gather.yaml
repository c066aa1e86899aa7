description: Scatter lists need not line up with each other or with packets, and may not exceed max_sge
hosts:
  client:
    steps:
      - qp: {max_sge: 8}
      - pair: server
      - send: {size: 10000, sges: 9, expect: EINVAL}
      - send: {size: 10000, sges: 7}
      - read: {size: 10000, sges: 5, remote: server.buf}
      - poll: {opcode: SEND}
      - poll: {opcode: RDMA_READ, byte_len: 10000}
  server:
    steps:
      - mr: {name: buf, size: 10000, fill: pattern}
      - pair: client
      - recv: {size: 12000, sges: 4}
      - poll: {opcode: RECV, byte_len: 10000}
expect:
  count: {rc.SEND: 3, rc.READ_RESP: 3}
  metrics: {bytes_delivered: 20000}
