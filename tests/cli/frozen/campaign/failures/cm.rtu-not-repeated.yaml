description: client breaks cm.rtu-not-repeated
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
    quirks: [cm.ignores-duplicate-rep]
  server:
    steps:
      - accept: {port: 7471}
rules_only: true
faults:
  - drop: {packet: cm.RTU, from: client, nth: 1}
