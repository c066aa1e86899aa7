description: UC loses a whole message with one packet, tells nobody, and keeps the receive for the next
hosts:
  client:
    steps:
      - qp: {type: uc}
      - pair: server
      - send: {size: 12KiB}
      - send: {size: 5000}
      - poll: {count: 2, opcode: SEND}
  server:
    steps:
      - qp: {type: uc}
      - pair: client
      - recv: {size: 12KiB, count: 2}
      - poll: {wr_id: 1, byte_len: 5000}
      - sleep: 1ms
      - poll: {empty: true}
faults:
  - drop: {packet: uc.SEND, nth: 2}
expect:
  count: {uc.SEND: 5, any: 5}
  metrics: {retransmits: 0, bytes_delivered: 5000}
