description: A lost datagram stays lost, and one larger than the MTU is never sent
hosts:
  client:
    steps:
      - qp: {type: ud}
      - pair: server
      - send: {size: 4096, imm: 1}
      - send: {size: 4096, imm: 2}
      - send: {size: 4097}
      - poll: {count: 2, opcode: SEND}
      - poll: {status: LOC_LEN_ERR}
      - query_qp: {state: SQE}
  server:
    steps:
      - qp: {type: ud}
      - pair: client
      - recv: {size: 8KiB, count: 2}
      - poll: {imm: 2, byte_len: 4136, grh: true}
faults:
  - drop: {packet: ud.SEND, nth: 1}
expect:
  count: {any: 2}
