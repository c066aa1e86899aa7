description: The soft-iWARP RTR bug, in which the initiator sends a Write though the Reply allows only a Read
network: {transport: iwarp}
hosts:
  initiator:
    ip: 192.0.2.2
    mpa: {peer_to_peer: true, rtr: [write, read]}
    quirks: [mpa.rtr-from-request]
    steps:
      - connect: {to: responder, port: 3333, responder_resources: 1, initiator_depth: 2}
      - wait: DISCONNECTED
  responder:
    ip: 192.0.2.1
    mpa: {rtr: [read]}
    quirks: [rdmap.blank-terminate]   # as in the report; the RFC has layer 2, code 7
    steps:
      - accept: {port: 3333, responder_resources: 2, initiator_depth: 1, expect: CONNECT_ERROR}
expect:
  packets:
    - {packet: mpa.REQ, tcp_length: 24, peer_to_peer: true, rtr_write: true, rtr_read: true, ird: 1, ord: 2}
    - {packet: mpa.REP, tcp_length: 24, peer_to_peer: true, rtr_write: false, rtr_read: true, ird: 2, ord: 1}
    - {packet: rdmap.WRITE, tcp_length: 20, ulpdu_length: 14, stag: 0}
    - {packet: rdmap.TERMINATE, tcp_length: 28, ulpdu_length: 22, queue: 2, msn: 1, has_ddp_header: false}
  violations: [mpa.rtr-not-negotiated]
