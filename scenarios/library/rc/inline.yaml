description: Inline data needs no valid L_Key, but must fit in max_inline_data
hosts:
  client:
    steps:
      - qp: {max_inline_data: 128}
      - pair: server
      - send: {size: 129, inline: true, expect: ENOMEM}
      - send: {size: 128, inline: true, lkey: 0xbad}
      - poll: {opcode: SEND}
  server:
    steps:
      - pair: client
      - recv
      - poll: {opcode: RECV, byte_len: 128}
expect:
  count: {rc.SEND: 1}
