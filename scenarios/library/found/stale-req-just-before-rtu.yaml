description: A stale REQ that arrives just before the RTU meets no established connection, so no DREQ is owed
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
rules_only: true
faults:
  - duplicate: {packet: cm.REQ, from: client, nth: 1, until: cm.RTU}
  - duplicate: {packet: cm.RTU, from: client, nth: 1}
  - crash: {host: client, at: 9.69us, for: 1us}
  - delay: {packet: cm.REQ, from: client, nth: 1, until: cm.RTU}
  - drop: {packet: cm.RTU, from: client, nth: 1}
