description: A catastrophic error flushes what was posted, and after the reset a new QP works
hosts:
  client:
    steps:
      - pair: server
      - recv
      - wait: DEVICE_FATAL
      - poll: {status: WR_FLUSH_ERR}
      - qp
      - pair: server
      - write: {remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
      - pair: client
faults:
  - catastrophic: {host: client, at: 1ms}
expect:
  firmware: {client: [RTR2RTS_QP, QUERY_FW, INIT_HCA, INIT_PORT, RTR2RTS_QP]}
