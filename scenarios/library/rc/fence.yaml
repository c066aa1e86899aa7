description: A fenced write waits for the read before it, and one without the fence does not
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0}
      - read: {remote: server.buf}
      - write: {remote: server.buf, offset: 64}
      - write: {remote: server.buf, fence: true}
      - poll: {opcode: RDMA_READ}
      - poll: {count: 2, opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 128, fill: pattern}
      - pair: client
expect:
  packets:
    - {packet: rc.WRITE, psn: 1}
    - rc.READ_RESP
    - {packet: rc.WRITE, psn: 2, gap: {min: 1us}}
