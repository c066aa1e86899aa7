description: A refused call leaves nothing behind, so the QP stays on port 1 and works
network: {transport: ib}
hosts:
  client:
    stack: illumos
    steps:
      - qp
      - modify_qp: {state: INIT, port_num: 1}
      - modify_qp: {state: INIT, port_num: 2, pkey_index: 999, expect: EINVAL}
      - pair: server
      - query_qp: {port_num: 1}
      - write: {remote: server.buf}
      - poll: {status: SUCCESS}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
