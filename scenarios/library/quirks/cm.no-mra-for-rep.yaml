description: With quirk cm.no-mra-for-rep, the server gives up on a client that is slow with its RTU
hosts:
  client:
    quirks: [cm.no-mra-for-rep]
    steps:
      - connect: {to: server, port: 7471, after: 68s}   # 16 REPs last 16 x 4096 ms, or 65.5 s
  server:
    steps:
      - accept: {port: 7471, expect: {event: UNREACHABLE, status: -110}}
expect:
  count: {cm.REP: 16, cm.MRA: 0}
  violations: [cm.rep-not-acknowledged]
