description: A duplicate send is acknowledged but not delivered, and a duplicate read is answered again
hosts:
  client:
    steps:
      - pair: server
      - send
      - read: {remote: server.buf}
      - poll: {count: 2}
      - sleep: 100us
      - poll: {empty: true}
  server:
    steps:
      - mr: {name: buf, size: 64, fill: pattern}
      - pair: client
      - recv: {count: 2}
      - poll: {opcode: RECV}
      - sleep: 100us
      - poll: {empty: true}
faults:
  - duplicate: {packet: rc.SEND, by: 10us}
  - duplicate: {packet: rc.READ_REQ, by: 20us}
expect:
  count: {rc.SEND: 1, rc.ACK: 2, rc.READ_REQ: 1, rc.READ_RESP: 2}
