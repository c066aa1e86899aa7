description: A lost last segment causes no duplicate ACKs, and costs a retransmission timeout
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 64, remote: server.buf}
      - poll
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
faults:
  - drop: {packet: rdmap.WRITE, nth: [1, 2]}
expect:
  packets:
    - rdmap.WRITE
    - {packet: rdmap.WRITE, resent: true, gap: {min: 200ms, max: 201ms}}
    - {packet: rdmap.WRITE, resent: true, gap: {min: 400ms, max: 401ms}}
