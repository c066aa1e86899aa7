description: A misaligned atomic is an invalid request, which the responder learns of by an event
hosts:
  client:
    steps:
      - pair: server
      - fetch_add: {remote: server.buf, offset: 4}
      - poll: {status: REM_INV_REQ_ERR}
  server:
    steps:
      - mr: {name: buf, size: 64}
      - pair: client
      - wait: QP_REQ_ERR
      - query_qp: {state: ERR}
