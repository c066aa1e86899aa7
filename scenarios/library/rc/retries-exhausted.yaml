description: An unanswered request is sent retry_cnt more times, an ack timeout apart, and then fails
hosts:
  client:
    steps:
      - pair: {with: server, timeout: 10, retry_cnt: 2}
      - send
      - poll: {status: RETRY_EXC_ERR}
      - query_qp: {state: ERR}
  server:
    steps:
      - pair: client
faults:
  - drop: rc.SEND
expect:
  packets:
    - rc.SEND
    - {packet: rc.SEND, gap: {min: 4194us, max: 4195us}}   # 4.096 us x 2^10
    - {packet: rc.SEND, gap: {min: 4194us, max: 4195us}}
  count: {rc.SEND: 3}
  metrics: {qp_errors: 1}
