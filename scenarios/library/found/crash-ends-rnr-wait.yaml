description: A requester that comes back from a crash with the same PSN owes no RNR wait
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
