description: A REJ from before a server's reboot ends the connection that has its ID now, so no RTU is owed
rules_only: true
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - parallel:
          - [connect: {to: server, port: 7471}]
          - [disconnect]
  server:
    stack: illumos
    steps:
      - accept: {port: 7471}
      - reboot: 1s
      - accept: {port: 7471}
faults:
  - drop: {packet: cm.RTU, nth: [1, 2]}
  - delay: {packet: cm.REJ, nth: 1, until: cm.RTU}
expect:
  packets: [{packet: cm.REJ, reason: 4}, cm.RTU, cm.REP]
  count: {cm.RTU: 2}
