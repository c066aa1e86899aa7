description: UC has no reads; trying one stops the send queue in SQE, and after RTS a write works
hosts:
  client:
    steps:
      - qp: {type: uc}
      - pair: server
      - read: {remote: server.buf}
      - poll: {status: LOC_QP_OP_ERR}
      - query_qp: {state: SQE}
      - modify_qp: {state: RTS, cur_qp_state: SQE}
      - write: {size: 8KiB, remote: server.buf, imm: 7}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 8KiB}
      - qp: {type: uc}
      - pair: client
      - recv
      - poll: {opcode: RECV_RDMA_WITH_IMM, byte_len: 8KiB, imm: 7}
expect:
  count: {uc.WRITE: 2, any: 2}
  firmware: {client: [SQERR2RTS_QP]}
