description: A rebooted illumos server uses an ID that the client still holds, so the client rightly drops its REPs
rules_only: true
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - parallel:
          - [connect: {to: server, port: 7471}]
          - [sleep: 5s, disconnect]
  server:
    stack: illumos
    steps:
      - accept: {port: 7471}
      - reboot: 1s
      - accept: {port: 7471}
faults:
  - delay: {packet: cm.RTU, nth: 1, until: cm.DREQ}
  - drop: {packet: cm.RTU, nth: 2}
expect:
  count: {cm.RTU: 3}
