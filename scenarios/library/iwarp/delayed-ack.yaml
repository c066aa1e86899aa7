description: A write completes when TCP acknowledges it, so a delayed ACK delays the completion
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 64, remote: server.buf}
      - poll
  server:
    tcp: {ack_on_push: false}
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
expect:
  packets: [rdmap.WRITE, {packet: tcp.ACK, from: server, gap: {min: 40ms, max: 41ms}}]
