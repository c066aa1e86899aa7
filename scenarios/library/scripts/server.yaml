description: A scripted server asks for time, accepts with a PSN of its choice, and answers a read
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: ESTABLISHED, private_data: welcome}}
      - read: {size: 5000, rkey: 0x1234}
      - poll: {opcode: RDMA_READ, byte_len: 5000}
      - disconnect
  server:
    scripted: true
    steps:
      - await_packet: {packet: cm.REQ, port: 7471}
      - send_packet: {packet: cm.MRA, service_timeout: 24}
      - await_packet: {absent: true, within: 60s}   # 2^(24 - 8) ms is 65.5 s
      - send_packet: {packet: cm.REP, starting_psn: 100, private_data: welcome}
      - await_packet: cm.RTU
      - await_packet: {packet: rc.READ_REQ, psn: 100, rkey: 0x1234, dma_length: 5000}
      - send_packet: {packet: rc.READ_RESP, part: first}
      - send_packet: {packet: rc.READ_RESP, part: last}
      - await_packet: cm.DREQ
      - send_packet: cm.DREP
expect:
  packets: [{packet: rc.READ_RESP, psn: 100, size: 4096}, {packet: rc.READ_RESP, psn: 101, size: 904}]
  count: {cm.REQ: 1}
