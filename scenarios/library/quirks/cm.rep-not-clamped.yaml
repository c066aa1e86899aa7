description: With quirk cm.rep-not-clamped, the server issues more reads than the client offered to hold
hosts:
  client:
    steps:
      - mr: {name: buf, size: 32KiB, fill: pattern}
      - connect: {to: server, port: 7471, responder_resources: 2}
  server:
    quirks: [cm.rep-not-clamped]
    steps:
      - accept: {port: 7471, initiator_depth: 16}
      - read: {size: 32KiB, remote: client.buf, count: 3}
      - poll: {count: 2, opcode: RDMA_READ}
      - poll: {status: REM_INV_REQ_ERR}
expect:
  packets: [{packet: cm.REP, initiator_depth: 16}, {packet: rc.NAK, syndrome: 0x61}]
  violations: [cm.rep-exceeds-req]
