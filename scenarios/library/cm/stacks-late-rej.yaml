description: A REJ ends a connection on Linux; an illumos server ignores it while deciding and once established
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ, to: linux}
      - await_packet: cm.REP
      - send_packet: cm.RTU
      - send_packet: {packet: cm.REJ, reason: 28}
      - send_packet: {packet: cm.REQ, to: illumos}
      - send_packet: {packet: cm.REJ, reason: 28, remote_comm_id: 1, answered: 2}
      - await_packet: cm.REP
      - send_packet: cm.RTU
      - send_packet: {packet: cm.REJ, reason: 28}
  linux:
    steps:
      - accept: {port: 7471}
      - wait: {event: REJECTED, status: 28}
  illumos:
    stack: illumos
    steps:
      - accept: {port: 7471, after: 1ms}
      - sleep: 1s
      - query_qp: {state: RTS}
expect:
  metrics: {discards: 2}
