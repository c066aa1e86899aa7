description: An RNR NAK that is rewritten to another QP does not make that QP its sender's peer
rules_only: true
hosts:
  client:
    steps:
      - pair: {with: server, name: first}
      - pair: {with: server, name: second}
      - send: {qp: first, count: 2}
      - poll: {qp: first, count: 2}
  server:
    steps:
      - pair: {with: client, name: first}
      - pair: {with: client, name: second}
      - sleep: 68ms  # just past the ack timeout
      - recv: {qp: first, count: 2}
faults:
  - drop: {packet: rc.SEND, from: client, nth: 1}
  - rewrite: {packet: rc.RNR_NAK, from: server, nth: 1, set: {dest_qp: 0x49}}
  - delay: {packet: rc.NAK, from: server, nth: 1, until: rc.RNR_NAK}
