description: A host that pairs with a fixed PSN after a crash rightly takes a response to the read of its last life
rules_only: true
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0}
      - read: {remote: server.buf}
  server:
    steps:
      - mr: {name: buf, size: 128, fill: pattern}
      - pair: client
faults:
  - delay: {packet: rc.READ_RESP, nth: 1, until: rc.READ_REQ}
  - crash: {host: client, at: 100us, for: 1us}
  - crash: {host: server, at: 100us, for: 1us}
expect:
  count: {rc.READ_REQ: 2}
