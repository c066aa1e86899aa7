description: A REQ with a known ID and another QPN is a duplicate to Linux; illumos sends REJ 30 and a DREQ
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ, to: linux}
      - await_packet: cm.REP
      - send_packet: cm.RTU
      - send_packet: {packet: cm.REQ, local_qpn: 0x999}
      - await_packet: {absent: true, within: 100ms}
      - send_packet: {packet: cm.REQ, to: illumos}
      - await_packet: cm.REP
      - send_packet: cm.RTU
      - send_packet: {packet: cm.REQ, local_qpn: 0x999}
      - await_packet: {packet: cm.REJ, reason: 30}
      - await_packet: cm.DREQ
      - send_packet: cm.DREP
  linux:
    steps: [accept: {port: 7471}]
  illumos:
    stack: illumos
    steps: [accept: {port: 7471}, wait: DISCONNECTED]
expect:
  count: {cm.REJ: 1, cm.DREQ: 1}
