description: Data that comes ahead of a lost RTU establishes the connection, and the REP is not repeated
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - send
      - poll: {opcode: SEND}
  server:
    steps:
      - accept: {port: 7471, recv: {count: 1}}
      - poll: {opcode: RECV, byte_len: 64}
faults:
  - drop: cm.RTU
expect:
  count: {cm.REP: 1, cm.RTU: 1}
