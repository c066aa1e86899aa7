description: A stale-connection REJ also ends the old connection, so a rebooted client's QPN works the next time
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - reboot: 1s
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 10}}
      - reboot: 100s   # to get that QPN once more
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
      - accept: {port: 7471}
expect:
  packets: [{packet: cm.REJ, reason: 10}, {packet: cm.DREQ, from: server}, cm.REQ, cm.REP, cm.RTU]
  count: {cm.REJ: 1}
