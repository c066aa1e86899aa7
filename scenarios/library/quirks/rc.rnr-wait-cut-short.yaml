description: With quirk rc.rnr-wait-cut-short, the RNR retries are used up long before the receive is posted
hosts:
  client:
    quirks: [rc.rnr-wait-cut-short]
    steps:
      - pair: {with: server, timeout: 8, rnr_retry: 2}   # 1.05 ms
      - send
      - poll: {status: RNR_RETRY_EXC_ERR}
  server:
    steps:
      - pair: {with: client, min_rnr_timer: 20}   # 10.24 ms
      - sleep: 15ms
      - recv
expect:
  packets: [rc.RNR_NAK, {packet: rc.SEND, gap: {max: 5ms}}]
  count: {rc.SEND: 3, rc.RNR_NAK: 3}
  violations: [rc.resent-during-rnr-wait]
