description: libmlx4 takes a send in RESET but wipes it on the way to INIT, so no later send leaves either
defaults: {profile: connectx3}
hosts:
  client:
    steps:
      - qp
      - send
      - pair: server
      - send
      - sleep: 10ms
      - query_qp: {state: RTS}
      - modify_qp: {state: RESET}
  server: {steps: [pair: client, recv]}
expect:
  count: {rc.SEND: 0}
