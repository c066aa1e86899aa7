description: An ORD of 0x3FFF is answered with an IRD of 0x3FFF, and the applications must agree by themselves
network: {transport: iwarp}
hosts:
  client:
    mpa: {unnegotiated: [ord]}
    steps:
      - connect: {to: server, port: 7471, initiator_depth: 4}
      - query_qp: {max_rd_atomic: 4}
      - read: {size: 64KiB, remote: server.buf, count: 4}
      - wait: DISCONNECTED
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471, responder_resources: 1}
expect:
  packets:
    - {packet: mpa.REQ, ord: 0x3fff}
    - {packet: mpa.REP, ird: 0x3fff}
    - {packet: rdmap.TERMINATE, layer: 1, error_type: 2, error_code: 2}
