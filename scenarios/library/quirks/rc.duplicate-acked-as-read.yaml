description: With quirk rc.duplicate-acked-as-read, the ACK of a duplicate write makes a later read look lost
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 30}
      - write: {remote: server.buf}
      - read: {remote: server.buf}
      - poll: {count: 2}
  server:
    quirks: [rc.duplicate-acked-as-read]
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
faults:
  - duplicate: {packet: rc.WRITE, until: rc.READ_REQ}
  - delay: {packet: rc.READ_RESP, nth: 1, by: 10us}
expect:
  packets: [rc.READ_RESP, {packet: rc.ACK, psn: 31}]
  count: {rc.READ_REQ: 2}
  violations: [rc.ack-of-read]
