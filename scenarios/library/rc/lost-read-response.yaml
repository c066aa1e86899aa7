description: A gap in a read's responses makes the requester ask again, for the rest only
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0}
      - read: {size: 16KiB, remote: server.buf}
      - poll: {opcode: RDMA_READ, byte_len: 16KiB}
  server:
    steps:
      - mr: {name: buf, size: 16KiB, fill: pattern}
      - pair: client
faults:
  - drop: {packet: rc.READ_RESP, nth: 2}
expect:
  packets:
    - {packet: rc.READ_REQ, psn: 0, dma_length: 16KiB}
    - {packet: rc.READ_REQ, psn: 1, dma_length: 12KiB, gap: {max: 10us}}
    - {packet: rc.READ_RESP, psn: 1, part: first}
  count: {rc.READ_REQ: 2, rc.READ_RESP: 7, rc.NAK: 0}
