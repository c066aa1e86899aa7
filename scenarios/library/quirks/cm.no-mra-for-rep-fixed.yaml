description: A client that is slow with its RTU answers the repeated REP with an MRA, and the server waits
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, after: 68s}   # 16 REPs last 16 x 4096 ms, or 65.5 s
  server:
    steps:
      - accept: {port: 7471}
expect:
  packets: [cm.REP, cm.REP, {packet: cm.MRA, from: client, answered: 1, service_timeout: 24}, cm.RTU]
  count: {cm.REP: 2, cm.MRA: 1}
