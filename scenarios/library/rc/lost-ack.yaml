description: A later ACK makes up for a lost one; when the last is lost, the timer resends and nothing is delivered twice
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0, timeout: 8}
      - send: {size: 4KiB, count: 3}
      - poll: {count: 3, opcode: SEND}
  server:
    steps:
      - pair: client
      - recv: {count: 4}
      - poll: {count: 3, byte_len: 4KiB}
      - sleep: 2ms
      - poll: {empty: true}
faults:
  - drop: {packet: rc.ACK, nth: [1, 3]}
expect:
  packets:
    - {packet: rc.ACK, psn: 1}
    - {packet: rc.SEND, psn: 2, gap: {min: 1048us, max: 1051us}}   # 4.096 us x 2^8
    - {packet: rc.ACK, psn: 2, msn: 3}
  count: {rc.SEND: 4, rc.ACK: 4}
