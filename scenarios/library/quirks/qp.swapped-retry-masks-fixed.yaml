description: A retry count raised in SQD takes effect, and the QP survives a lost packet
network: {transport: ib}
hosts:
  client:
    stack: linux   # without the quirk, illumos does not enter SQD at all
    steps:
      - pair: {with: server, retry_cnt: 0}
      - modify_qp: {state: SQD, en_sqd_async_notify: true}
      - wait: SQ_DRAINED
      - modify_qp: {state: SQD, retry_cnt: 7}
      - modify_qp: {state: RTS}
      - query_qp: {retry_cnt: 7}
      - write: {remote: server.buf}
      - poll: {status: SUCCESS}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
faults:
  - drop: {packet: rc.WRITE, nth: 1}
expect:
  count: {rc.WRITE: 2}
  firmware: {client: [RTS2SQD_QP, SQD2SQD_QP, SQD2RTS_QP]}
