description: A full queue refuses posts until a completion is polled, even when its requests have finished
hosts:
  client:
    steps:
      - qp: {sq_depth: 2}
      - pair: server
      - send: {count: 2}
      - sleep: 100us
      - send: {expect: ENOMEM}
      - poll
      - send
      - poll: {count: 2}
  server:
    steps:
      - qp: {rq_depth: 2}
      - pair: client
      - recv: {count: 2}
      - recv: {expect: ENOMEM}
      - poll
      - recv
      - poll: {count: 2}
