description: The length in a Terminate is that of the whole DDP segment
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 64, rkey: 0x1234}
      - wait: DISCONNECTED
  server:
    steps:
      - accept: {port: 7471}
expect:
  packets: [{packet: rdmap.TERMINATE, refused_length: 78}]
