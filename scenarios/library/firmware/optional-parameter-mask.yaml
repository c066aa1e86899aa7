description: A transition takes an optional field only if its mask bit is set and the transition allows it
hosts:
  client:
    steps:
      - pair: {with: server, min_rnr_timer: 12, retry_cnt: 7}
      - fw: {command: RTS2RTS_QP, context: {min_rnr_timer: 20}}
      - query_qp: {min_rnr_timer: 12}
      # Bit 6 is the RNR timer. Bit 12 is the retry count, which RTS2RTS cannot change.
      - fw: {command: RTS2RTS_QP, context: {min_rnr_timer: 20, retry_count: 1}, optpar: 0x1040}
      - query_qp: {min_rnr_timer: 20, retry_cnt: 7}
  server:
    steps:
      - pair: client
