description: With CRCs off, the same damage reaches memory
network: {transport: iwarp}
hosts:
  client:
    mpa: {crc: false}
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 1400, remote: server.buf}
      - poll
  server:
    mpa: {crc: false}
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
faults:
  - corrupt: {packet: rdmap.WRITE, past_tcp: true}
expect:
  count: {rdmap.TERMINATE: 0}
  violations: [data.not-as-sent]
