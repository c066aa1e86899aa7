description: Without the quirk, the initiator picks its RTR from the Reply
network: {transport: iwarp}
hosts:
  initiator:
    mpa: {peer_to_peer: true, rtr: [write, read]}
    steps:
      - connect: {to: responder, port: 3333, responder_resources: 1, initiator_depth: 2}
  responder:
    mpa: {rtr: [read]}
    steps:
      - accept: {port: 3333, responder_resources: 2, initiator_depth: 1}
expect:
  packets: [mpa.REQ, mpa.REP, {packet: rdmap.READ_REQ, read_size: 0}, {packet: rdmap.READ_RESP, size: 0}]
  count: {rdmap.WRITE: 0, rdmap.TERMINATE: 0}
