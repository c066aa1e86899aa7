description: A duplicate write is acknowledged with its own PSN, which says nothing of a later read
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 30}
      - write: {remote: server.buf}
      - read: {remote: server.buf}
      - poll: {count: 2}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
faults:
  - duplicate: {packet: rc.WRITE, until: rc.READ_REQ}
  - delay: {packet: rc.READ_RESP, nth: 1, by: 10us}
expect:
  packets: [rc.READ_RESP, {packet: rc.ACK, psn: 30}]
  count: {rc.READ_REQ: 1}
