description: A request to a port where nobody listens is rejected with reason 8
hosts:
  client:
    steps:
      - connect: {to: server, port: 7472, expect: {event: REJECTED, status: 8}}
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
expect:
  packets: [{packet: cm.REQ, port: 7472}, {packet: cm.REJ, reason: 8}, {packet: cm.REQ, port: 7471}, cm.REP]
