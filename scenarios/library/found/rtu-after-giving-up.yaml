description: An RTU that comes after the server has given up establishes nothing, so no DREQ is owed later
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - reboot: 1s
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
      - wait: DISCONNECTED
      - accept: {port: 7471}
rules_only: true
faults:
  - drop: {packet: cm.RTU, from: client, nth: 1}
  - crash: {host: client, at: 868.840013778s, for: 1us}
  - duplicate: {packet: cm.RTU, from: client, nth: 1, by: 100s}
