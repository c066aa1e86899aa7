description: client breaks cm.rtu-not-repeated
hosts:
  server:
    steps:
      - exec: {command: rping -s -C 1, folder: /}
  client:
    steps:
      - exec: {command: rping -c -a server -C 1, once_waiting: [server], folder: /}
    quirks: [cm.ignores-duplicate-rep]
rules_only: true
faults:
  - drop: {packet: cm.RTU, from: client, nth: 1}
