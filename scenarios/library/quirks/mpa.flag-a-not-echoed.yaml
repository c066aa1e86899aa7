description: With quirk mpa.flag-a-not-echoed, the initiator finds no RTR in the Reply and terminates
network: {transport: iwarp}
hosts:
  initiator:
    mpa: {peer_to_peer: true, rtr: [read]}
    steps:
      - connect: {to: responder, port: 3333, responder_resources: 1, initiator_depth: 2, expect: CONNECT_ERROR}
  responder:
    mpa: {rtr: [read]}
    quirks: [mpa.flag-a-not-echoed]
    steps:
      - accept: {port: 3333, responder_resources: 2, initiator_depth: 1}
expect:
  packets:
    - {packet: mpa.REP, peer_to_peer: false}
    - {packet: rdmap.TERMINATE, from: initiator, layer: 2, error_type: 0, error_code: 7}
  violations: [mpa.peer-to-peer-not-echoed]
