description: With quirk rc.fewer-read-slots, a side that advertised 16 reads refuses the ninth
hosts:
  client:
    quirks: [rc.fewer-read-slots: {slots: 8}]
    steps:
      - mr: {name: buf, size: 32KiB, fill: pattern}
      - connect: {to: server, port: 7471, responder_resources: 16, initiator_depth: 0}
  server:
    steps:
      - accept: {port: 7471}
      - read: {size: 32KiB, remote: client.buf, count: 16}
      - poll: {count: 8, opcode: RDMA_READ}
      - poll: {status: REM_INV_REQ_ERR, wr_id: 9}
expect:
  packets: [{packet: cm.REP, initiator_depth: 16}, {packet: rc.NAK, syndrome: 0x61}]
  violations: [rc.advertised-read-refused]
