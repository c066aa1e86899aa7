description: A client that answers a repeated REP with its RTU repairs the loss of the first
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
faults:
  - drop: {packet: cm.RTU, nth: 1}
expect:
  count: {cm.REP: 2, cm.RTU: 2}
