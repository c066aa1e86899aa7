description: A fourth completion overruns a CQ of three entries, and takes the QP down with it
hosts:
  client:
    steps:
      - qp: {cq_depth: 3}
      - pair: server
      - write: {remote: server.buf, count: 5}
      - wait: CQ_ERR
      - wait: QP_FATAL
      - query_qp: {state: ERR}
      - poll: {count: 3, opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
