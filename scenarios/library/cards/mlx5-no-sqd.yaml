description: The mlx5 driver has no transition from RTS to SQD
defaults: {profile: connectx5}
hosts:
  client:
    steps:
      - pair: server
      - modify_qp: {state: SQD, expect: EINVAL}
      - query_qp: {state: RTS}
  server: {steps: [pair: client]}
