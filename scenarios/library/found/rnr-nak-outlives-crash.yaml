description: An RNR NAK for a request from before a crash asks no wait of the QP that takes its place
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
  - drop: {packet: rc.ACK, from: server, nth: 2}
  - rewrite: {packet: rc.ACK, from: server, nth: 3, set: {syndrome: 0x20}}
  - crash: {host: client, at: 134.220096ms, for: 1us}
  - rewrite: {packet: rc.SEND, from: client, nth: 1, set: {psn: 0x80000}}
  - firmware: {host: client, command: RTR2RTS_QP, nth: 2, delay: 1us}
  - crash: {host: server, at: 134.218764ms, for: 1us}
