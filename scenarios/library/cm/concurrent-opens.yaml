description: With a cap of two concurrent opens, the third REQ leaves only when the first has its answer
hosts:
  client:
    cm: {max_concurrent_opens: 2}
    steps:
      - parallel:
          - [connect: {to: server, port: 7471}]
          - [connect: {to: server, port: 7471}]
          - [connect: {to: server, port: 7471}]
  server:
    steps:
      - repeat: {times: 3, steps: [accept: {port: 7471, after: 1s}]}
expect:
  packets: [cm.REQ, {packet: cm.REQ, gap: {max: 1us}}, cm.REP, {packet: cm.REQ, gap: {max: 10us}}]
  count: {cm.REQ: 3}
