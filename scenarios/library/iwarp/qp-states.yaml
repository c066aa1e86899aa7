description: A QP is Idle (INIT), RTS, Closing (SQD) or Terminate (SQE), and ends in ERR
network: {transport: iwarp}
hosts:
  client:
    steps:
      - qp
      - query_qp: {state: INIT}
      - modify_qp: {state: RTS, expect: EINVAL}
      - connect: {to: server, port: 7471}
      - modify_qp: {state: SQD}
      - query_qp: {state: SQD}
      - wait: DISCONNECTED
      - query_qp: {state: ERR}
      - modify_qp: {state: INIT}
      - connect: {to: server, port: 7471}
      - modify_qp: {state: SQE}
      - query_qp: {state: SQE}
      - wait: QP_FATAL
      - connect: {to: server, port: 7471}
      - modify_qp: {state: ERR}
  server:
    steps:
      - repeat: {times: 2, steps: [accept: {port: 7471}, wait: {event: DISCONNECTED, status: 0}]}
      - accept: {port: 7471}
      - wait: {event: DISCONNECTED, status: -104}
expect:
  packets: [tcp.FIN, {packet: rdmap.TERMINATE, layer: 0, error_type: 0}, tcp.RST]
