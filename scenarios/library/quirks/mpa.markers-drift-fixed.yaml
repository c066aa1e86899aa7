description: Markers fall every 512 bytes of the stream, the opening one included
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 300, remote: server.buf, count: 3}
      - poll: {count: 3}
  server:
    mpa: {markers: true}
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
expect:
  packets:
    - {packet: rdmap.WRITE, fpduptr: 0}
    - {packet: rdmap.WRITE, fpduptr: 188}   # 512, less a marker and an FPDU of 320 bytes
  count: {rdmap.TERMINATE: 0}
