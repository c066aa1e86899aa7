description: Immediate data rides on a message's last packet, and makes a write consume a receive
hosts:
  client:
    steps:
      - pair: server
      - send: {size: 100, imm: 0xcafe}
      - write: {size: 8KiB, remote: server.buf, imm: 0xf00d}
      - poll: {opcode: SEND}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 8KiB}
      - pair: client
      - recv: {count: 2}
      - poll: {opcode: RECV, byte_len: 100, imm: 0xcafe}
      - poll: {opcode: RECV_RDMA_WITH_IMM, byte_len: 8KiB, imm: 0xf00d}
expect:
  packets:
    - {opcode: 0x05, imm: 0xcafe}        # SEND only with immediate
    - {opcode: 0x06, dma_length: 8KiB}   # WRITE first
    - {opcode: 0x09, imm: 0xf00d}        # WRITE last with immediate
