description: A fault ends chosen requests with syndromes that the model does not earn by itself
hosts:
  client:
    steps:
      - pair: server
      - send
      - poll: {status: MW_BIND_ERR, vendor_err: 0x51}
      - pair: server
      - send
      - poll: {status: REM_ABORT_ERR}
      - pair: server
      - send
      - poll: {status: GENERAL_ERR}
  server:
    steps:
      - repeat: {times: 3, steps: [{pair: client}]}
faults:
  - completion_error: {host: client, nth: 1, syndrome: MW_BIND_ERR, vendor_err: 0x51}
  - completion_error: {host: client, nth: 2, syndrome: 0x22}
  - completion_error: {host: client, nth: 3, syndrome: 0x7f}   # unknown to the driver
expect:
  metrics: {qp_errors: 3}
