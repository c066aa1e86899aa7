description: After an error both queues are flushed in order, unsignaled and later requests included
hosts:
  client:
    steps:
      - pair: server
      - recv: {wr_id: 10}
      - recv: {wr_id: 11}
      - write: {remote: server.buf, rkey: 0xbad, wr_id: 1}
      - write: {remote: server.buf, signaled: false, wr_id: 2}
      - write: {remote: server.buf, wr_id: 3}
      - poll: {status: REM_ACCESS_ERR, wr_id: 1}
      - poll: {queue: send, status: WR_FLUSH_ERR, wr_id: 2}
      - poll: {queue: send, status: WR_FLUSH_ERR, wr_id: 3}
      - poll: {queue: recv, status: WR_FLUSH_ERR, wr_id: 10}
      - poll: {queue: recv, status: WR_FLUSH_ERR, wr_id: 11}
      - send: {wr_id: 4}
      - poll: {status: WR_FLUSH_ERR, wr_id: 4}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
expect:
  count: {rc.SEND: 0}
