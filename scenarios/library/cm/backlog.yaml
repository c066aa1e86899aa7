description: Of three requests at once, a backlog of two drops one, which gets in when it is sent again
hosts:
  client:
    steps:
      - parallel:
          - [connect: {to: server, port: 7471}]
          - [connect: {to: server, port: 7471}]
          - [connect: {to: server, port: 7471}]
  server:
    steps:
      - listen: {port: 7471, backlog: 2}
      - sleep: 1s
      - repeat: {times: 3, steps: [accept: {port: 7471}]}
expect:
  count: {cm.REQ: 4, cm.REJ: 0}
  metrics: {setup_max_ns: {min: 4608000000, max: 4609000000}}   # one response timeout
