description: illumos answers a ClassPortInfo Get with RC and SIDR; Linux says that it has no such attribute
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.ClassPortInfo, to: illumos, method: 0x01, transaction_id: 77}
      - await_packet:
          packet: cm.ClassPortInfo
          method: 0x81
          transaction_id: 77
          mad_status: 0
          supported_class_version: 2
          capabilities: 0x2200
      - send_packet: {packet: cm.ClassPortInfo, to: linux}
      - await_packet: {packet: cm.ClassPortInfo, from: linux, method: 0x81, mad_status: 0x0c}
  illumos: {stack: illumos}
  linux: {}
expect:
  count: {cm.ClassPortInfo: 4}
