description: RoCEv2 works over IPv6, at the cost of 20 more bytes a packet
hosts:
  client:
    ip: "2001:db8::1"
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 12KiB, remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
      - disconnect
  server:
    ip: "2001:db8::2"
    steps:
      - mr: {name: buf, size: 12KiB}
      - accept: {port: 7471}
expect:
  packets:
    - cm.RTU
    - {packet: rc.WRITE, part: middle}
    # 4096 bytes and 102 of framing take 335.84 ns; over IPv4 they would take 334.24 ns.
    - {packet: rc.WRITE, part: last, gap: {min: 335ns, max: 337ns}}
    - cm.DREP
  metrics: {bytes_delivered: 12288}
