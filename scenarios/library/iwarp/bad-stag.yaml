description: A small write to a bad STag succeeds, since TCP has it; only the Terminate tells
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 64, rkey: 0x1234}
      - poll: {status: SUCCESS}
      - wait: QP_FATAL
      - query_qp: {state: ERR}
  server:
    steps:
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
      - wait: QP_ACCESS_ERR
      - poll: {status: WR_FLUSH_ERR}
expect:
  packets: [{packet: rdmap.TERMINATE, layer: 1, error_type: 1, error_code: 0, ulpdu_length: 38}]
  metrics: {qp_errors: 2}
