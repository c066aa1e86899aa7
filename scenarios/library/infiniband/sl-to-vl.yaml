description: A connection's service level picks its virtual lane, in both directions
network: {transport: ib, sl_to_vl: [0, 4, 2]}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, sl: 4}   # the table repeats, so SL 4 is its second entry
      - send
      - poll: {opcode: SEND}
  server:
    steps:
      - accept: {port: 7471, recv: {count: 1}}
      - poll: {opcode: RECV}
expect:
  packets:
    - {packet: cm.REQ, primary_sl: 4}
    - {packet: rc.SEND, sl: 4, vl: 4}
    - {packet: rc.ACK, sl: 4, vl: 4}
