description: A read may end on a region's last byte; one byte more is an access violation
hosts:
  client:
    steps:
      - pair: server
      - read: {size: 96, offset: 4000, remote: server.buf}
      - poll: {byte_len: 96}
      - read: {size: 97, offset: 4000, remote: server.buf}
      - poll: {status: REM_ACCESS_ERR}
  server:
    steps:
      - mr: {name: buf, size: 4096, fill: pattern}
      - pair: client
      - wait: QP_ACCESS_ERR
      - query_qp: {state: ERR}
