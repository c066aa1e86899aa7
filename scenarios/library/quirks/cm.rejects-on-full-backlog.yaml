description: With quirk cm.rejects-on-full-backlog, a request that finds the backlog full is refused for good
hosts:
  first:
    steps:
      - connect: {to: server, port: 7471}
  second:
    steps:
      - sleep: 1ms
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 28}}
  server:
    quirks: [cm.rejects-on-full-backlog]
    steps:
      - listen: {port: 7471, backlog: 1}
      - sleep: 1s
      - accept: {port: 7471}
expect:
  count: {cm.REQ: 2, cm.REJ: 1}
  violations: [cm.rejected-unseen]
