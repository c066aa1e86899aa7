description: An initiator that fails between the Reply and its RTR sends Terminate code 5, and resets
network: {transport: iwarp}
hosts:
  client:
    mpa: {peer_to_peer: true}
    steps:
      - connect: {to: server, port: 7471, after: 1s, abort_after: 1ms, expect: ECANCELED}
  server:
    steps:
      - accept: {port: 7471, expect: CONNECT_ERROR}
expect:
  packets: [{packet: rdmap.TERMINATE, from: client, layer: 2, error_code: 5}, {packet: tcp.RST, from: client}]
