description: When no REQ is answered the client gives up with UNREACHABLE, and sends no REJ
hosts:
  client:
    cm: {max_retries: 3}
    steps:
      - connect: {to: server, port: 7471, expect: {event: UNREACHABLE, status: -110}}
  server: {}
faults:
  - drop: cm.REQ
expect:
  count: {cm.REQ: 4, cm.REJ: 0}
