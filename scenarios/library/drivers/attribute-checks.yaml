description: Linux refuses a missing attribute, a surplus one, a bad value and a transition that does not exist
hosts:
  host:
    steps:
      - qp
      - modify_qp: {state: RTS, expect: EINVAL}
      - modify_qp: {state: INIT, omit: port_num, expect: EINVAL}
      - modify_qp: {state: INIT, qkey: 1, expect: EINVAL}   # only UD has a Q_Key
      - modify_qp: {state: INIT, port_num: 3, expect: EINVAL}
      - query_qp: {state: RESET}
      - modify_qp: {state: INIT}
      - modify_qp: {state: RTR, alt_port_num: 2, expect: EINVAL}   # RoCE has no alternate path
      - query_qp: {state: INIT}
