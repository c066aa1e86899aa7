description: MPA has no MRA, so a server that thinks too long is given up on
network: {transport: iwarp}
hosts:
  client:
    mpa: {timeout: 3s}
    steps:
      - connect: {to: server, port: 7471, expect: {event: UNREACHABLE, status: -110}}
  server:
    steps:
      - accept: {port: 7471, after: 1min, expect: {event: REJECTED, status: -104}}
expect:
  packets: [mpa.REQ, {packet: tcp.RST, from: client, gap: {min: 2.999s, max: 3s}}]
