description: With quirk qp.swapped-retry-masks, a retry count raised in SQD is lost, and one lost packet ends the QP
network: {transport: ib}
hosts:
  client:
    stack: illumos
    quirks: [qp.swapped-retry-masks]
    steps:
      - pair: {with: server, retry_cnt: 0}
      - modify_qp: {state: SQD, en_sqd_async_notify: true}
      - wait: SQ_DRAINED
      - modify_qp: {state: SQD, retry_cnt: 7}
      - modify_qp: {state: RTS}
      - query_qp: {retry_cnt: 0}
      - write: {remote: server.buf}
      - poll: {status: RETRY_EXC_ERR}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
faults:
  - drop: {packet: rc.WRITE, nth: 1}
expect:
  count: {rc.WRITE: 1}
  firmware: {client: [RTS2SQD_QP, SQD2SQD_QP, SQD2SQD_QP, SQD2RTS_QP]}   # illumos leaves SQD in two commands
