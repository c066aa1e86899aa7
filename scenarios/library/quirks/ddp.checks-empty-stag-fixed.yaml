description: The STag of an empty Write is not checked
network: {transport: iwarp}
hosts:
  initiator:
    mpa: {peer_to_peer: true, rtr: [write]}
    steps:
      - connect: {to: responder, port: 3333, responder_resources: 1, initiator_depth: 2}
  responder:
    mpa: {rtr: [write]}
    steps:
      - accept: {port: 3333, responder_resources: 2, initiator_depth: 1}
expect:
  packets: [{packet: rdmap.WRITE, size: 0, stag: 0}]
  count: {rdmap.TERMINATE: 0}
