description: A send that is larger than its receive fails at both ends
hosts:
  client:
    steps:
      - pair: server
      - send: {size: 101}
      - poll: {status: REM_INV_REQ_ERR}
  server:
    steps:
      - pair: client
      - recv: {size: 100}
      - poll: {status: LOC_LEN_ERR}
expect:
  packets: [{packet: rc.NAK, syndrome: 0x61}]
  metrics: {qp_errors: 2}
