description: A read that is answered by an atomic ACK fails with BAD_RESP_ERR
hosts:
  client:
    steps:
      - pair: server
      - read: {size: 8, remote: server.buf}
      - poll: {status: BAD_RESP_ERR}
      - query_qp: {state: ERR}
  server:
    steps:
      - mr: {name: buf, size: 8}
      - pair: client
faults:
  - rewrite: {packet: rc.READ_RESP, set: {opcode: 0x12}}
