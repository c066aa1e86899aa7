description: A requester waits out each RNR NAK, however short its ack timeout, and its retries suffice
hosts:
  client:
    steps:
      - pair: {with: server, timeout: 8, rnr_retry: 2}   # 1.05 ms
      - send
      - poll: {opcode: SEND}
  server:
    steps:
      - pair: {with: client, min_rnr_timer: 20}   # 10.24 ms
      - sleep: 15ms
      - recv
expect:
  packets: [rc.RNR_NAK, {packet: rc.SEND, gap: {min: 10240us}}]
  count: {rc.SEND: 3, rc.RNR_NAK: 2}
