description: A responder echoes flag A, and names an RTR type
network: {transport: iwarp}
hosts:
  initiator:
    mpa: {peer_to_peer: true, rtr: [read]}
    steps:
      - connect: {to: responder, port: 3333, responder_resources: 1, initiator_depth: 2}
  responder:
    mpa: {rtr: [read]}
    steps:
      - accept: {port: 3333, responder_resources: 2, initiator_depth: 1}
expect:
  packets: [{packet: mpa.REP, peer_to_peer: true, rtr_read: true}, rdmap.READ_REQ]
