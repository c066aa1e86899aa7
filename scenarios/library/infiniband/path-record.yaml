description: A connection takes its MTU, service level and ack timeout from the path record; a refusal is a ROUTE_ERROR
network: {transport: ib, subnet_administrator: admin}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: ROUTE_ERROR, status: -22}}
      - connect: {to: server, port: 7471}
      - query_qp: {path_mtu: 2048, timeout: 21}
  server: {steps: [accept: {port: 7471}]}
  admin:
    scripted: true
    steps:
      - await_packet: sa.PATH_GET
      - send_packet: {packet: sa.PATH_RESP, mad_status: 0x300}   # no records
      - await_packet: sa.PATH_GET
      - send_packet: {packet: sa.PATH_RESP, mtu_code: 4, path_sl: 3, packet_lifetime: 20}
expect:
  packets: [{packet: cm.REQ, sl: 3, path_mtu_code: 4}, cm.RTU]
