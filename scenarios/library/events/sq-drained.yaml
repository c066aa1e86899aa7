description: In SQD the request that had begun finishes, and the next waits for RTS
hosts:
  client:
    steps:
      - pair: server
      - write: {size: 64KiB, remote: server.buf}
      - write: {size: 64, remote: server.buf}
      - sleep: 1us   # the first write takes over 5 us
      - modify_qp: {state: SQD, en_sqd_async_notify: true}
      - query_qp: {state: SQD, sq_draining: true}
      - wait: SQ_DRAINED
      - query_qp: {state: SQD, sq_draining: false}
      - poll: {wr_id: 1}
      - sleep: 1ms
      - poll: {empty: true}
      - modify_qp: {state: RTS}
      - poll: {wr_id: 2}
  server:
    steps:
      - mr: {name: buf, size: 64KiB}
      - pair: client
expect:
  packets:
    - {packet: rc.WRITE, part: last}
    - {packet: rc.WRITE, part: only, gap: {min: 1ms}}
  firmware: {client: [RTS2SQD_QP, SQD2RTS_QP]}
