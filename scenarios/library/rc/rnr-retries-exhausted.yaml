description: With rnr_retry below 7, a sender gives up on a receiver that never posts
hosts:
  client:
    steps:
      - pair: {with: server, rnr_retry: 2}
      - send
      - poll: {status: RNR_RETRY_EXC_ERR}
      - query_qp: {state: ERR}
  server:
    steps:
      - pair: client
      - sleep: 10ms
      - query_qp: {state: RTS}
expect:
  count: {rc.SEND: 3, rc.RNR_NAK: 3}
