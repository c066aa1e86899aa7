description: A window of 16 KiB on a round trip of 200 us carries at most 0.66 Gb/s
network: {transport: iwarp, delay: 100us}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 1MiB, remote: server.buf}
      - poll
  server:
    tcp: {receive_window: 16KiB}
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
expect:
  metrics: {goodput_gbps: {min: 0.5, max: 0.66}}
