description: With quirk rdmap.little-endian-read, a read of 1 KiB asks for 256 KiB, with a key that nobody has
network: {transport: iwarp}
hosts:
  client:
    quirks: [rdmap.little-endian-read]
    steps:
      - connect: {to: server, port: 7471}
      - read: {size: 1KiB, remote: server.buf}
      - poll: {status: REM_ACCESS_ERR}
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
expect:
  packets:
    - {packet: rdmap.READ_REQ, read_size: 256KiB}
    - {packet: rdmap.TERMINATE, layer: 0, error_type: 1, error_code: 0}
