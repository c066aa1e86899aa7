description: A responder waits only so long for the RTR
network: {transport: iwarp}
hosts:
  client:
    mpa: {peer_to_peer: true}
    steps:
      - connect: {to: server, port: 7471, after: 1min, expect: {event: REJECTED, status: -104}}
  server:
    steps:
      - accept: {port: 7471, expect: {event: UNREACHABLE, status: -110}}
expect:
  packets: [mpa.REP, {packet: tcp.RST, from: server, gap: {min: 9.999s, max: 10s}}]
