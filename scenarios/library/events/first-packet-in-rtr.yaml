description: A QP in RTR receives, and reports its first packet with COMM_EST
hosts:
  client:
    steps:
      - qp
      - modify_qp: {state: INIT}
      - modify_qp: {state: RTR}
      - modify_qp: {state: RTS}
      - send
      - poll: {opcode: SEND}
  server:
    steps:
      - qp
      - modify_qp: {state: INIT}
      - recv
      - modify_qp: {state: RTR}
      - wait: COMM_EST
      - poll: {opcode: RECV, byte_len: 64}
      - query_qp: {state: RTR}
