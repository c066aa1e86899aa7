description: Two QPs draw on one SRQ, which reports when it runs low; a QP in error leaves its receives alone
hosts:
  client:
    steps:
      - pair: {with: server, name: first}
      - pair: {with: server, name: second}
      - send: {qp: first, count: 2}
      - poll: {qp: first, count: 2}
      - send: {qp: second}
      - poll: {qp: second}
      - send: {qp: second}
      - poll: {qp: second}
  server:
    steps:
      - qp: {name: first, srq: pool}
      - pair: client
      - qp: {name: second, srq: pool}
      - pair: client
      - recv: {count: 4}
      - arm_srq: 2
      - wait: SRQ_LIMIT_REACHED   # the third message leaves one receive
      - modify_qp: {qp: first, state: ERR}
      - wait: QP_LAST_WQE_REACHED
      - poll: {qp: first, count: 2, opcode: RECV}
      - poll: {qp: second, count: 2, opcode: RECV}
      - poll: {qp: first, empty: true}
expect:
  count: {rc.RNR_NAK: 0}
