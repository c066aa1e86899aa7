description: libmlx5 answers too many scatter entries with ENOMEM in a send, and with EINVAL in a receive
defaults: {profile: connectx5}
hosts:
  client:
    steps:
      - qp: {max_sge: 2, max_inline_data: 0}
      - pair: server
      - send: {size: 100, sges: 20, expect: ENOMEM}
      - recv: {size: 100, sges: 20, expect: EINVAL}
  server: {steps: [pair: client]}
