description: With quirk cm.keeps-stale-connection, a rebooted client is refused each time that it uses its old QPN
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - reboot: 1s
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 10}}
      - reboot: 100s   # to get that QPN once more
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 10}}
  server:
    quirks: [cm.keeps-stale-connection]
    steps:
      - accept: {port: 7471}
expect:
  count: {cm.REJ: 2, cm.DREQ: 0}
  violations: [cm.stale-not-disconnected]
