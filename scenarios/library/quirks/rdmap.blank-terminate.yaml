description: With quirk rdmap.blank-terminate, the client cannot tell that its read was at fault
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - read: {size: 1KiB, rkey: 0x1234}
      - poll: {status: WR_FLUSH_ERR}
  server:
    quirks: [rdmap.blank-terminate]
    steps:
      - accept: {port: 7471}
expect:
  packets: [{packet: rdmap.TERMINATE, layer: 0, error_type: 0, error_code: 0, ulpdu_length: 22}]
