description: When both sides disconnect, each still finishes its writes
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 1MiB, remote: server.buf}
      - disconnect
      - poll: {status: SUCCESS}
  server:
    steps:
      - mr: {name: buf, size: 1MiB}
      - accept: {port: 7471}
      - disconnect
expect:
  packets: [{packet: tcp.FIN, from: server}, {packet: rdmap.WRITE, part: last}, {packet: tcp.FIN, from: client}]
