description: With quirk cm.ignores-duplicate-rep, a lost RTU leaves the client connected to a server that gives up
hosts:
  client:
    quirks: [cm.ignores-duplicate-rep]
    steps:
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471, expect: {event: UNREACHABLE, status: -110}}
faults:
  - drop: {packet: cm.RTU, nth: 1}
expect:
  count: {cm.REP: 16, cm.RTU: 1}   # 15 retries
  violations: [cm.rtu-not-repeated]
