description: A correct driver reads only the valid fields of a flushed receive's CQE
hosts:
  host:
    steps:
      - qp
      - modify_qp: {state: INIT}
      - recv
      - modify_qp: {state: ERR}
      - poll: {status: WR_FLUSH_ERR}
expect:
  violations: []
