description: With quirk mpa.responder-sends-first, the server sends before the client is ready for it
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - sleep: 1ms
      - query_qp: {state: ERR}
  server:
    quirks: [mpa.responder-sends-first]
    steps:
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
      - send: {size: 64}
expect:
  packets: [{packet: rdmap.SEND, from: server}, {packet: rdmap.TERMINATE, from: client}]
  violations: [mpa.responder-sent-first]
