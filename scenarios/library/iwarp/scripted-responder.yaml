description: A script answers a read, and then sends a response that nobody asked for
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: script, port: 7471}
      - read: {size: 2000, rkey: 7}
      - poll: {opcode: RDMA_READ}
      - wait: QP_REQ_ERR
  script:
    scripted: true
    steps:
      - await_packet: mpa.REQ
      - send_packet: mpa.REP
      - await_packet: {packet: rdmap.READ_REQ, source_stag: 7}
      - send_packet: {packet: rdmap.READ_RESP, part: first}
      - send_packet: {packet: rdmap.READ_RESP, part: last}
      - send_packet: {packet: rdmap.READ_RESP, size: 8}
      - await_packet: {packet: rdmap.TERMINATE, layer: 0, error_type: 2, error_code: 6}
      - send_packet: tcp.RST
