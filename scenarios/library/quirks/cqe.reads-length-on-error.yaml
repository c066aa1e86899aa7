description: A driver with quirk cqe.reads-length-on-error reads reserved bytes of a flushed receive's CQE
hosts:
  host:
    quirks: [cqe.reads-length-on-error]
    steps:
      - qp
      - modify_qp: {state: INIT}
      - recv
      - modify_qp: {state: ERR}
      - poll: {status: WR_FLUSH_ERR}
expect:
  violations: [cqe.invalid-field-read]
