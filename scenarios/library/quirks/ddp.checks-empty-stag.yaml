description: With quirk ddp.checks-empty-stag, an RTR is refused for an STag that means nothing
network: {transport: iwarp}
hosts:
  initiator:
    mpa: {peer_to_peer: true, rtr: [write]}
    steps:
      - connect: {to: responder, port: 3333, responder_resources: 1, initiator_depth: 2}
  responder:
    mpa: {rtr: [write]}
    quirks: [ddp.checks-empty-stag]
    steps:
      - accept: {port: 3333, responder_resources: 2, initiator_depth: 1, expect: CONNECT_ERROR}
expect:
  packets:
    - {packet: rdmap.WRITE, size: 0, stag: 0}   # with 'rtr_stag: 1', as siw went on to send, it passes
    - {packet: rdmap.TERMINATE, layer: 1, error_type: 1, error_code: 0}
  violations: [ddp.empty-message-refused]
