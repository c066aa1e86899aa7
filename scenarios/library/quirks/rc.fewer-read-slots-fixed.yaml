description: A side that advertised 16 reads takes 16 at once
hosts:
  client:
    steps:
      - mr: {name: buf, size: 32KiB, fill: pattern}
      - connect: {to: server, port: 7471, responder_resources: 16, initiator_depth: 0}
  server:
    steps:
      - accept: {port: 7471}
      - read: {size: 32KiB, remote: client.buf, count: 16}
      - poll: {count: 16, opcode: RDMA_READ}
expect:
  packets: [{packet: cm.REP, initiator_depth: 16}]
  count: {rc.NAK: 0}
