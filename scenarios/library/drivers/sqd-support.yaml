description: Linux enters SQD, and illumos refuses to
network: {transport: ib}
hosts:
  linux:
    steps:
      - pair: illumos
      - modify_qp: {state: SQD}
      - query_qp: {state: SQD}
  illumos:
    stack: illumos
    steps:
      - pair: linux
      - modify_qp: {state: SQD, expect: EINVAL}
      - query_qp: {state: RTS}
