description: Unsignaled requests leave no completion, and keep their places until a later one is polled
hosts:
  client:
    steps:
      - qp: {sq_depth: 4}
      - pair: server
      - write: {remote: server.buf, count: 3, signaled: false}
      - sleep: 100us
      - poll: {empty: true}
      - write: {remote: server.buf, wr_id: 99}
      - write: {remote: server.buf, expect: ENOMEM}
      - poll: {wr_id: 99}
      - write: {remote: server.buf, count: 4}
      - poll: {count: 4}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
expect:
  count: {rc.WRITE: 8}
