description: A read depth of 3 is rounded up to 4, and the fifth read waits for the first response
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0, max_rd_atomic: 3}
      - query_qp: {max_rd_atomic: 4}
      - read: {remote: server.buf, count: 5}
      - poll: {count: 5, opcode: RDMA_READ}
  server:
    steps:
      - mr: {name: buf, size: 64, fill: pattern}
      - pair: {with: client, max_dest_rd_atomic: 3}
      - query_qp: {max_dest_rd_atomic: 4}
expect:
  packets:
    - {packet: rc.READ_REQ, psn: 3}
    - {packet: rc.READ_RESP, psn: 0}
    - {packet: rc.READ_REQ, psn: 4, gap: {min: 1us}}
