description: Two QPs share a CQ, so arming it through one reports a completion of the other
hosts:
  client:
    steps:
      - pair: {with: server, name: first}
      - pair: {with: server, name: second}
      - send: {qp: first, size: 1}
      - poll: {qp: first}
      - send: {qp: second, size: 2}
      - poll: {qp: second}
  server:
    steps:
      - qp: {name: first, cq: both}
      - pair: client
      - recv
      - qp: {name: second, cq: both}
      - pair: client
      - recv
      - arm_cq: {qp: second}
      - wait: CQ_EVENT
      - poll: {qp: second, empty: true}
      - poll: {qp: first, byte_len: 1}
      - poll: {qp: second, byte_len: 2}
