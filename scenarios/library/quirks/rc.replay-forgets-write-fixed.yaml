description: A duplicate read in the middle of a write is answered again, and the write goes on
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 20}
      - read: {size: 12KiB, remote: server.buf}   # PSNs 20 to 22
      - poll: {opcode: RDMA_READ}
      - write: {size: 12KiB, remote: server.buf, offset: 12KiB}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 24KiB, fill: pattern}
      - pair: client
faults:
  - duplicate: {packet: rc.READ_REQ, until: {packet: rc.WRITE, part: first}}
expect:
  count: {rc.READ_RESP: 6, rc.WRITE: 3, rc.NAK: 0}
