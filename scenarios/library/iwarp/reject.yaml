description: A rejecting Reply carries private data, exactly as long as it was given
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: -104, private_data: go away}}
      - query_qp: {state: ERR}
  server:
    steps:
      - reject: {port: 7471, private_data: go away}
expect:
  packets: [{packet: mpa.REP, rejected: true, private_data_length: 11}, tcp.FIN]
