description: illumos rejects a bad class version, a transport other than RC, and a request for which it has no ID
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ, class_version: 1}
      - await_packet: {packet: cm.REJ, reason: 31, mad_status: 0x04, info: {hex: "02"}, next: true}
      - send_packet: {packet: cm.REQ, transport_type: 1}
      - await_packet: {packet: cm.REJ, reason: 9, next: true}
      - send_packet: cm.REQ
      - await_packet: {packet: cm.REP, local_comm_id: 1, next: true}   # its IDs count from 1
      - send_packet: cm.RTU
      - send_packet: {packet: cm.REQ, local_comm_id: 999, local_qpn: 0x999}
      - await_packet: {packet: cm.REJ, reason: 3, next: true}
  server:
    stack: illumos
    cm: {max_ids: 1}
    steps:
      - accept: {port: 7471}
expect:
  count: {cm.REJ: 3}
