description: An application's refusal arrives as reason 28, with its private data
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 28, private_data: busy}}
      - query_qp: {state: ERR}
  server:
    steps:
      - reject: {port: 7471, private_data: busy}
expect:
  packets: [cm.REQ, {packet: cm.REJ, reason: 28}]
  count: {cm.REP: 0}
