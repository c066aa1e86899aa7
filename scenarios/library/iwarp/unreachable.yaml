description: A SYN is sent seven times, each wait twice the last
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: UNREACHABLE, status: -110}}
  server:
    steps:
      - listen: 7471
faults:
  - drop: tcp.SYN
expect:
  packets: [tcp.SYN, {packet: tcp.SYN, gap: 1s}, {packet: tcp.SYN, gap: 2s}, {packet: tcp.SYN, gap: 4s}]
  count: {tcp.SYN: 7}
