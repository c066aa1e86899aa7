description: After its REP, Linux drops a duplicate REQ, and illumos sends the REP again
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ, to: linux}
      - await_packet: cm.REP
      - send_packet: cm.REQ
      - await_packet: {absent: true, within: 100ms}
      - send_packet: cm.RTU
      - send_packet: {packet: cm.REQ, to: illumos}
      - await_packet: cm.REP
      - send_packet: cm.REQ
      - await_packet: {packet: cm.REP, within: 1ms}
      - send_packet: cm.RTU
  linux:
    steps: [accept: {port: 7471}]
  illumos:
    stack: illumos
    steps: [accept: {port: 7471}]
expect:
  count: {cm.REP: 3}
