description: libmlx4 answers too many scatter entries with ENOMEM, as if the queue were full
defaults: {profile: connectx3}
hosts:
  client:
    steps:
      - qp: {max_sge: 2, max_inline_data: 0}
      - pair: server
      - send: {size: 100, sges: 20, expect: ENOMEM}
      - recv: {size: 100, sges: 20, expect: ENOMEM}
  server: {steps: [pair: client]}
