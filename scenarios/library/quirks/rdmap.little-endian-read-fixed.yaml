description: A Read Request is big-endian, like all of iWARP but the CRC
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - read: {size: 1KiB, remote: server.buf}
      - poll
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
expect:
  packets: [{packet: rdmap.READ_REQ, read_size: 1KiB}, rdmap.READ_RESP]
