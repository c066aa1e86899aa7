description: Linux gives a command 60 s and then resets the device, after which a new QP works
hosts:
  client:
    steps:
      - qp
      - modify_qp: {state: INIT, expect: EIO}
      - wait: DEVICE_FATAL
      - qp
      - pair: server
      - write: {remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
faults:
  - firmware: {host: client, command: RST2INIT_QP, nth: 1, hang: true}
expect:
  firmware: {client: [RST2INIT_QP, QUERY_FW, INIT_HCA, RST2INIT_QP, RTR2RTS_QP]}
  metrics:
    command_timeouts: 1
    sim_time_ns: {min: 60s, max: 61s}
