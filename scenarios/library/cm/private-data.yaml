description: Private data crosses in the REQ and the REP, and each side's read depths bound the other's
hosts:
  client:
    steps:
      - connect:
          to: server
          port: 4420
          private_data: hello
          initiator_depth: 8
          responder_resources: 2
          expect: {event: ESTABLISHED, private_data: {hex: c0ffee}}
      - query_qp: {state: RTS, max_rd_atomic: 4, max_dest_rd_atomic: 2}
  server:
    steps:
      - accept:
          port: 4420
          private_data: {hex: c0ffee}
          initiator_depth: 2
          responder_resources: 4
          expect: {event: ESTABLISHED, private_data: hello}
      - query_qp: {state: RTS, max_rd_atomic: 2, max_dest_rd_atomic: 4}
expect:
  packets:
    - {packet: cm.REQ, service_id: 0x1061144, initiator_depth: 8}   # port space 0x106, port 0x1144
    - {packet: cm.REP, responder_resources: 4}
    - cm.RTU
