description: A send that finds no receive is tried again after the responder's RNR timer, until one is posted
hosts:
  client:
    steps:
      - pair: server
      - send
      - poll: {opcode: SEND}
  server:
    steps:
      - pair: {with: client, min_rnr_timer: 14}   # 1.28 ms
      - sleep: 2ms
      - recv
      - poll: {opcode: RECV, byte_len: 64}
expect:
  packets:
    - {packet: rc.RNR_NAK, syndrome: 0x2e}   # 0x20 + 14
    - {packet: rc.SEND, gap: {min: 1280us, max: 1282us}}
    - rc.RNR_NAK
    - {packet: rc.SEND, gap: {min: 1280us, max: 1282us}}
    - rc.ACK
  count: {rc.SEND: 3, rc.RNR_NAK: 2}
