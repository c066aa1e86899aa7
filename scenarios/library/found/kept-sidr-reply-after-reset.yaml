description: A kept SIDR reply outlives a reset of the device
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
  - catastrophic: {host: server, at: 4.178us}
