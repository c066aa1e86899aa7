description: A server that crashed names its old QPN in a REP, so the client rejects that and ends the old connection
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, name: old}
      - sleep: 3s
      - connect: {to: server, port: 7471}   # its repeated REQ gets another QP
      - query_qp: {qp: old, state: ERR}
  server:
    steps:
      - accept: {port: 7471, expect: any}   # ESTABLISHED before the crash, and REJECTED after it
      - accept: {port: 7471}
faults:
  - crash: {host: server, at: 1s, for: 1s}
expect:
  packets:
    - cm.RTU
    - cm.REP
    - {packet: cm.REJ, from: client, reason: 10, answered: 1}
    - {packet: cm.DREQ, from: client}
    - cm.REQ
    - cm.RTU
