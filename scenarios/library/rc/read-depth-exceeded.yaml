description: A requester with more reads outstanding than its peer accepts gets NAK 0x61
hosts:
  client:
    steps:
      # With a region of their own, the reads follow each other closely on a real device too.
      - mr: {name: sink, size: 32KiB}
      - pair: {with: server, max_rd_atomic: 4}
      - read: {size: 32KiB, remote: server.buf, local: sink, count: 3}
      - poll: {count: 2, opcode: RDMA_READ}
      - poll: {status: REM_INV_REQ_ERR, wr_id: 3}
  server:
    steps:
      - mr: {name: buf, size: 32KiB, fill: pattern}
      - pair: {with: client, max_dest_rd_atomic: 2}
      - wait: QP_REQ_ERR
expect:
  packets: [{packet: rc.NAK, syndrome: 0x61}]
