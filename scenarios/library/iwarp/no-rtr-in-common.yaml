description: With no RTR type in common, the initiator sends Terminate code 7
network: {transport: iwarp}
hosts:
  initiator:
    mpa: {peer_to_peer: true, rtr: [write]}
    steps:
      - connect: {to: responder, port: 3333, responder_resources: 1, initiator_depth: 2, expect: CONNECT_ERROR}
  responder:
    mpa: {rtr: [read]}
    steps:
      - accept: {port: 3333, responder_resources: 2, initiator_depth: 1, expect: {event: CONNECT_ERROR, status: -71}}
expect:
  packets: [{packet: rdmap.TERMINATE, from: initiator, layer: 2, error_code: 7}, tcp.FIN]
