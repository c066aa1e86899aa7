description: A REP's read depths are bounded by the REQ's, so the server's reads wait their turn
hosts:
  client:
    steps:
      - mr: {name: buf, size: 32KiB, fill: pattern}
      - connect: {to: server, port: 7471, responder_resources: 2}
  server:
    steps:
      - accept: {port: 7471, initiator_depth: 16}
      - read: {size: 32KiB, remote: client.buf, count: 3}
      - poll: {count: 3, opcode: RDMA_READ}
expect:
  packets: [{packet: cm.REP, initiator_depth: 2}]
  count: {rc.NAK: 0}
