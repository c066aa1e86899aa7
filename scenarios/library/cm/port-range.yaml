description: One listener takes a range of ports, both ends included, and no port beside it
hosts:
  client:
    steps:
      - connect: {to: server, port: 6999, expect: {event: REJECTED, status: 8}}
      - connect: {to: server, port: 7016, expect: {event: REJECTED, status: 8}}
      - connect: {to: server, port: 7000}
      - connect: {to: server, port: 7015}
  server:
    steps:
      - listen: {port: 7000, last_port: 7015}
      - listen: {port: 7008, expect: EADDRINUSE}
      - repeat: {times: 2, steps: [accept: {port: 7000}]}
expect:
  metrics: {connections: 2, connect_failures: 2}
