description: A QP that is reused while its peer has not heard of the end is rejected as stale, and then gets in
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, name: own}
      - abort
      - connect: {to: server, port: 7471, qp: own, expect: {event: REJECTED, status: 10}}
      - sleep: 1s
      - connect: {to: server, port: 7471, qp: own}
  server:
    steps:
      - accept: {port: 7471}
      - wait: DISCONNECTED
      - accept: {port: 7471}
faults:
  - drop: {packet: cm.DREQ, from: client}
expect:
  packets: [cm.DREQ, cm.REQ, {packet: cm.REJ, reason: 10}, {packet: cm.DREQ, from: server}, cm.REQ, cm.RTU]
