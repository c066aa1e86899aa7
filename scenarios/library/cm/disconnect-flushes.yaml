description: A disconnect puts both QPs in error and flushes the receives that are left
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - send
      - poll: {opcode: SEND}
      - disconnect
  server:
    steps:
      - accept: {port: 7471, recv: {count: 3}}
      - poll: {opcode: RECV}
      - wait: DISCONNECTED
      - poll: {count: 2, status: WR_FLUSH_ERR}
expect:
  count: {cm.DREQ: 1, cm.DREP: 1}
  firmware: {client: [TOERR_QP], server: [TOERR_QP]}
