description: A Reply that asks for more reads than the adapter can hold gets Terminate code 6
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: CONNECT_ERROR}
  server:
    steps:
      - accept: {port: 7471}
      - wait: DISCONNECTED
faults:
  - rewrite: {packet: mpa.REP, set: {ord: 129}}
expect:
  packets: [{packet: rdmap.TERMINATE, from: client, layer: 2, error_code: 6}, tcp.FIN]
