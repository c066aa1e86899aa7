description: With quirk rdmap.terminate-length-of-payload, a refused Write of 64 bytes is given a length of 64
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 64, rkey: 0x1234}
      - wait: DISCONNECTED
  server:
    quirks: [rdmap.terminate-length-of-payload]
    steps:
      - accept: {port: 7471}
expect:
  packets: [{packet: rdmap.TERMINATE, refused_length: 64}]
