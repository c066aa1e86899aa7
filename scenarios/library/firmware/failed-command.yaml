description: A command that fails gives its errno and leaves the QP as it was, so the call can be repeated
hosts:
  host:
    steps:
      - qp
      - modify_qp: {state: INIT}
      - modify_qp: {state: RTR, expect: ENOMEM}
      - query_qp: {state: INIT}
      - modify_qp: {state: RTR}
      - query_qp: {state: RTR}
faults:
  - firmware: {host: host, command: INIT2RTR_QP, nth: 1, status: EXCEED_LIM}
