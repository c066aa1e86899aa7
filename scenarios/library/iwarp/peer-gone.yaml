description: TCP gives up on a silent peer after fifteen retries and a quarter of an hour
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - sleep: 2ms
      - send: {size: 64}
      - wait: {event: DISCONNECTED, status: -110}
      - poll: {status: WR_FLUSH_ERR}
  server:
    steps:
      - accept: {port: 7471}
      - sleep: 1ms
      - crash
expect:
  count: {rdmap.SEND: 16}
  metrics: {sim_time_ns: {min: 924e9, max: 925e9}}   # 0.2 s x (2^10 - 1) + 6 x 120 s
