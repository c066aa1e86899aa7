description: A packet with a wrong ICRC is dropped without an answer, and the same with the right one is taken
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ, icrc: 0xdeadbeef}
      - await_packet: {absent: true, within: 1s}
      - send_packet: cm.REQ
      - await_packet: {packet: cm.REP, within: 10us}
      - send_packet: cm.RTU
  server:
    steps:
      - accept: {port: 7471}
expect:
  count: {cm.REQ: 2, cm.REP: 1}
  metrics: {drops: 1}
