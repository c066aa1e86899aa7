description: A request with a bad L_Key fails in its turn, and never reaches the wire
hosts:
  client:
    steps:
      - pair: server
      - write: {remote: server.buf}
      - write: {remote: server.buf, lkey: 0xbad}
      - poll: {status: SUCCESS, wr_id: 1}
      - poll: {status: LOC_PROT_ERR, wr_id: 2}
      - query_qp: {state: ERR}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
expect:
  count: {rc.WRITE: 1}
