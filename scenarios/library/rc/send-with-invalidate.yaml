description: A send with invalidate revokes an R_Key, so a write that worked before is refused
hosts:
  client:
    steps:
      - pair: server
      - write: {remote: server.buf}
      - send: {invalidate: server.buf}
      - write: {remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
      - poll: {opcode: SEND}
      - poll: {status: REM_ACCESS_ERR}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
      - recv
      - poll: {opcode: RECV, invalidated: buf}
expect:
  packets:
    - {opcode: 0x17}   # SEND only with invalidate
    - {packet: rc.NAK, syndrome: 0x62}
