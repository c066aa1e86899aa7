description: A slow server answers a repeated REQ with an MRA, which stops the repeats
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471, after: 30s}
expect:
  packets: [cm.REQ, cm.REQ, {packet: cm.MRA, answered: 0, service_timeout: 24}, cm.REP, cm.RTU]
  count: {cm.REQ: 2, cm.MRA: 1}
