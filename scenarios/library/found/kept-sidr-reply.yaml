description: illumos may answer a changed copy of a SIDR_REQ with the reply that it has kept
rules_only: true
defaults: {stack: illumos}
hosts:
  client:
    steps:
      - sidr_query: {to: server, port: 7471}
  server:
    steps:
      - sidr_listen: {port: 7471}
faults:
  - drop: {packet: cm.SIDR_REP, nth: 1}
  - rewrite: {packet: cm.SIDR_REQ, nth: 2, set: {port: 0x8000}}
expect:
  count: {cm.SIDR_REQ: 2, cm.SIDR_REP: 2}
