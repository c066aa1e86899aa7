description: A valid R_Key works only through a QP of the region's protection domain
hosts:
  client:
    steps:
      - pair: server
      - write: {remote: server.ours}
      - poll: {opcode: RDMA_WRITE}
      - write: {remote: server.theirs}
      - poll: {status: REM_ACCESS_ERR}
  server:
    steps:
      - mr: {name: ours, size: 4KiB, pd: red}
      - mr: {name: theirs, size: 4KiB, pd: blue}
      - qp: {pd: red}
      - pair: client
      - wait: QP_ACCESS_ERR
