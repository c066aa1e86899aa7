description: A host that sets up its QP by hand after a crash expects the same PSN, and rightly takes a resent send
rules_only: true
hosts:
  client:
    steps:
      - qp
      - modify_qp: {state: INIT}
      - modify_qp: {state: RTR}
      - modify_qp: {state: RTS}
      - send
  server:
    steps:
      - qp
      - modify_qp: {state: INIT}
      - recv
      - modify_qp: {state: RTR}
faults:
  - drop: {packet: rc.ACK, nth: 1}
  - crash: {host: server, at: 3.554us, for: 1us}
expect:
  count: {rc.SEND: 2, rc.ACK: 2}
