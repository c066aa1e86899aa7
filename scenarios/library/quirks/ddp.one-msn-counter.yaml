description: With quirk ddp.one-msn-counter, the first Read Request has MSN 2 and is refused
network: {transport: iwarp}
hosts:
  client:
    quirks: [ddp.one-msn-counter]
    steps:
      - connect: {to: server, port: 7471}
      - send: {size: 64}
      - read: {size: 1KiB, remote: server.buf}
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
expect:
  packets: [{packet: rdmap.READ_REQ, msn: 2}, {packet: rdmap.TERMINATE, layer: 1, error_type: 2, error_code: 3}]
  violations: [ddp.msn-out-of-order]
