description: A responder holds its Send until it has had an FPDU
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - sleep: 1ms
      - recv: {size: 4KiB}
      - send: {size: 64}
      - poll: {count: 2}
  server:
    steps:
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
      - send: {size: 64}
      - poll: {count: 2}
expect:
  packets: [{packet: rdmap.SEND, from: client}, {packet: rdmap.SEND, from: server}]
