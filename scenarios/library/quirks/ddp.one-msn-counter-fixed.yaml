description: Each DDP queue numbers its own messages
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - send: {size: 64}
      - read: {size: 1KiB, remote: server.buf}
      - poll: {count: 2}
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
expect:
  packets: [{packet: rdmap.SEND, msn: 1}, {packet: rdmap.READ_REQ, msn: 1}]
