description: Each side's ORD ends up within the other's IRD, and further reads wait
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, initiator_depth: 8, responder_resources: 3}
      - query_qp: {max_rd_atomic: 2, max_dest_rd_atomic: 3}
      - read: {size: 64, remote: server.buf, count: 3}
      - poll: {count: 3}
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471, initiator_depth: 8, responder_resources: 2}
      - query_qp: {max_rd_atomic: 3, max_dest_rd_atomic: 2}
expect:
  packets:
    - {packet: mpa.REP, ird: 2, ord: 3}
    - {packet: rdmap.READ_REQ, msn: 2}
    - rdmap.READ_RESP
    - {packet: rdmap.READ_REQ, msn: 3}
