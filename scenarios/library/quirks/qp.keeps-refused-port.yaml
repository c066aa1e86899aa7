description: With quirk qp.keeps-refused-port, a refused call moves the QP to port 2, where its peer cannot reach it
network: {transport: ib}
hosts:
  client:
    stack: illumos
    quirks: [qp.keeps-refused-port]
    steps:
      - qp
      - modify_qp: {state: INIT, port_num: 1}
      - modify_qp: {state: INIT, port_num: 2, pkey_index: 999, expect: EINVAL}
      - pair: server
      - query_qp: {port_num: 2}
      - write: {remote: server.buf}
      - poll: {status: RETRY_EXC_ERR}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
