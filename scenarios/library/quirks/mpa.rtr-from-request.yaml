description: With quirk mpa.rtr-from-request, the initiator sends an RTR that the Reply does not allow
network: {transport: iwarp}
hosts:
  initiator:
    mpa: {peer_to_peer: true, rtr: [write, read]}
    quirks: [mpa.rtr-from-request]
    steps:
      - connect: {to: responder, port: 3333, responder_resources: 1, initiator_depth: 2}
  responder:
    mpa: {rtr: [read]}
    steps:
      - accept: {port: 3333, responder_resources: 2, initiator_depth: 1, expect: CONNECT_ERROR}
expect:
  packets: [{packet: rdmap.WRITE, size: 0}, {packet: rdmap.TERMINATE, from: responder, layer: 2, error_code: 7}]
  violations: [mpa.rtr-not-negotiated]
