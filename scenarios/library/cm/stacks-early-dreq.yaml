description: Linux answers a DREQ with unknown IDs, and one that comes before the RTU; illumos drops both
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.DREQ, to: linux, remote_comm_id: 1234}
      - await_packet: {packet: cm.DREP, local_comm_id: 1234, within: 1ms}
      - send_packet: cm.REQ
      - await_packet: cm.REP
      - send_packet: cm.DREQ
      - await_packet: {packet: cm.DREP, within: 1ms}
      - send_packet: {packet: cm.DREQ, to: illumos, remote_comm_id: 1234}
      - send_packet: cm.REQ
      - await_packet: {packet: cm.REP, next: true}
      - send_packet: cm.DREQ
      - await_packet: {absent: true, within: 100ms}
      - send_packet: cm.RTU
  linux:
    steps: [accept: {port: 7471, expect: DISCONNECTED}]
  illumos:
    stack: illumos
    steps: [accept: {port: 7471}]
expect:
  count: {cm.DREQ: 4, cm.DREP: 2}
  metrics: {discards: 2}
