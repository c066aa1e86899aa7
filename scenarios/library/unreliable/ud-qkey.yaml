description: A datagram with the wrong Q_Key is discarded, and the sender never knows
hosts:
  client:
    steps:
      - qp: {type: ud}
      - pair: server
      - send: {size: 10, remote_qkey: 0x4321}
      - send: {size: 20}
      - poll: {count: 2, opcode: SEND}
  server:
    steps:
      - qp: {type: ud}
      - pair: {with: client, qkey: 0x1234}
      - recv: {count: 2}
      - poll: {wr_id: 1, byte_len: 60}   # 20 and the 40 bytes of GRH
expect:
  packets: [{packet: ud.SEND, qkey: 0x4321}, {packet: ud.SEND, qkey: 0x1234}]
  metrics: {discards: 1}
