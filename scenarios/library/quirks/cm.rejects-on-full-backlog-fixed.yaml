description: A request that finds the backlog full is dropped in silence, and its retry succeeds
hosts:
  first:
    steps:
      - connect: {to: server, port: 7471}
  second:
    steps:
      - sleep: 1ms
      - connect: {to: server, port: 7471}
  server:
    steps:
      - listen: {port: 7471, backlog: 1}
      - sleep: 1s
      - accept: {port: 7471}
      - accept: {port: 7471}
expect:
  count: {cm.REQ: 3, cm.REJ: 0}
