description: With no listener, TCP refuses the connection before MPA starts
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: -111}}
  server:
    steps:
      - sleep: 1ms
expect:
  packets: [tcp.SYN, tcp.RST]
  count: {mpa.REQ: 0}
