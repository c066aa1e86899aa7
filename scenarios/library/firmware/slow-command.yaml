description: A slow INIT2RTR holds back the REP
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
faults:
  - firmware: {host: server, command: INIT2RTR_QP, delay: 500ms}
expect:
  packets: [cm.REQ, {packet: cm.REP, gap: {min: 500ms, max: 501ms}}, cm.RTU]
