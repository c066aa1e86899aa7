description: A peer that speaks something else is closed on, and one that says nothing is timed out
network: {transport: iwarp}
hosts:
  script:
    scripted: true
    steps:
      - send_packet: {packet: tcp.SYN, port: 7471}
      - send_packet: {packet: tcp.DATA, data: "GET /index.html HTTP/1.0"}
      - await_packet: {packet: tcp.FIN, within: 1ms}
      - send_packet: tcp.FIN
      - send_packet: {packet: tcp.SYN, port: 7471}
      - await_packet: {packet: tcp.RST, within: {min: 10s, max: 11s}}
  server:
    steps:
      - listen: 7471
expect:
  count: {mpa.REP: 0}
  violations: [mpa.bad-start-frame]
