description: libmlx4 takes a receive in RESET and a send in INIT, and both complete once the QPs are connected
defaults: {profile: connectx3}
hosts:
  client:
    steps:
      - qp
      - modify_qp: {state: INIT}
      - send: {size: 100}
      - pair: server
      - poll: {opcode: SEND}
  server:
    steps:
      - qp
      - recv
      - pair: client
      - poll: {byte_len: 100}
