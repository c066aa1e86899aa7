description: Immediate data changed under a good CRC gets past the transport, and breaks rule data.not-as-sent
hosts:
  client:
    steps:
      - pair: server
      - send: {imm: 1}
      - poll: {status: SUCCESS}
  server:
    steps:
      - pair: client
      - recv
      - poll: {opcode: RECV, imm: 2}
faults:
  - rewrite: {packet: rc.SEND, set: {imm: 2}}
expect:
  violations: [data.not-as-sent]
