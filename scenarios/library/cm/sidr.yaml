description: SIDR finds a UD service's QP and Q_Key in one exchange, and a datagram follows
hosts:
  client:
    steps:
      - sidr_query: {to: server, port: 7471, expect: {event: ESTABLISHED, private_data: welcome}}
      - send: {size: 100}
      - poll: {opcode: SEND}
  server:
    steps:
      - sidr_listen: {port: 7471, private_data: welcome, recv: {count: 1}}
      - poll: {opcode: RECV, byte_len: 140}   # with the GRH's 40 bytes
expect:
  packets:
    - {packet: cm.SIDR_REQ, service_id: 0x1111d2f}   # port space 0x111
    - {packet: cm.SIDR_REP, status: 0, local_qkey: 0x01234567}
    - {packet: ud.SEND, qkey: 0x01234567}
  count: {cm.RTU: 0}
