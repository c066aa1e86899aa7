description: MADs that are cut short, of a wrong version or class, or for no connection are dropped and counted
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ, size: 100}
      - send_packet: {packet: cm.REQ, size: 0}
      - send_packet: {packet: cm.REQ, base_version: 2}
      - send_packet: {packet: cm.REQ, class_version: 1}
      - send_packet: {packet: cm.REQ, management_class: 0x21}
      - send_packet: {packet: cm.REQ, attribute_id: 0x99}
      - send_packet: {packet: cm.RTU, remote_comm_id: 1234}
      - send_packet: {packet: cm.REP, remote_comm_id: 1234}
      - await_packet: {absent: true, within: 1s}
      - send_packet: cm.REQ
      - await_packet: {packet: cm.REP, next: true}
      - send_packet: cm.RTU
  server:
    steps:
      - accept: {port: 7471}
expect:
  metrics: {discards: 8}
