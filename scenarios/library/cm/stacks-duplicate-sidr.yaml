description: While it thinks, Linux drops a duplicate SIDR_REQ; illumos keeps its reply, and sends it again at once
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.SIDR_REQ, to: linux}
      - send_packet: cm.SIDR_REQ
      - await_packet: {packet: cm.SIDR_REP, within: {min: 10ms, max: 11ms}}
      - send_packet: {packet: cm.SIDR_REQ, to: illumos, request_id: 7}
      - await_packet: {packet: cm.SIDR_REP, within: {min: 10ms, max: 11ms}}
      - send_packet: {packet: cm.SIDR_REQ, request_id: 7}
      - await_packet: {packet: cm.SIDR_REP, within: 1ms}
  linux:
    steps: [sidr_listen: {port: 7471, after: 10ms}]
  illumos:
    stack: illumos
    steps: [sidr_listen: {port: 7471, after: 10ms}]
expect:
  count: {cm.SIDR_REP: 3}
