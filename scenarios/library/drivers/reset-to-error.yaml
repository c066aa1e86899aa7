description: Linux refuses RESET to ERR, and illumos gets there in two commands
network: {transport: ib}
hosts:
  linux:
    steps:
      - qp
      - modify_qp: {state: ERR, expect: EINVAL}
      - query_qp: {state: RESET}
  illumos:
    stack: illumos
    steps:
      - qp
      - modify_qp: {state: ERR}
      - query_qp: {state: ERR}
expect:
  firmware: {illumos: [RST2INIT_QP, TOERR_QP]}
