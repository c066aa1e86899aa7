description: A rebooted client reuses its QPN, so the server rejects it as stale and ends the old connection
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - reboot: 1s
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 10}}
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
      - wait: DISCONNECTED
      - accept: {port: 7471}
expect:
  packets:
    - {packet: cm.REJ, from: server, reason: 10, answered: 0}
    - {packet: cm.DREQ, from: server}
    - {packet: cm.DREP, from: client}   # Linux answers though it does not know the IDs
