description: Damage that TCP's checksum misses is caught by MPA's CRC, and nothing after it is delivered
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - send: {size: 64, count: 3}
      - wait: DISCONNECTED
  server:
    steps:
      - accept: {port: 7471, recv: {count: 3, size: 64}}
      - poll: {status: SUCCESS}
      - poll: {count: 2, status: WR_FLUSH_ERR}
faults:
  - corrupt: {packet: rdmap.SEND, nth: 2, past_tcp: true}
expect:
  packets: [{packet: rdmap.TERMINATE, layer: 2, error_code: 2}]
  metrics: {bytes_delivered: 64}
