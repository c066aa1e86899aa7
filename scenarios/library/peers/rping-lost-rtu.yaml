description: The RTU is lost and the client sends nothing, so the server must repeat its REP
params: {port: 7174}
hosts:
  client:
    steps:
      - connect: {to: server, port: "${port}", initiator_depth: 1, responder_resources: 1}
      - sleep: 6s
      - disconnect
  server:
    steps:
      - accept: {port: "${port}"}
      - wait: DISCONNECTED
faults:
  - drop: {packet: cm.RTU, nth: 1}
expect:
  packets:
    - cm.REP
    - {packet: cm.REP, from: server, gap: {min: 4s}}   # Linux waits 2^(20 - 8) ms
    - cm.RTU
  count: {cm.REQ: 1, cm.REP: 2, cm.RTU: 2}
