description: An MRA for the REP stretches the server's wait from 2^12 ms to the 2^14 ms that it asks for
hosts:
  client:
    cm: {service_timeout: 22}
    steps:
      - connect: {to: server, port: 7471, after: 30s}
  server:
    steps:
      - accept: {port: 7471}
expect:
  packets:
    - cm.REP
    - {packet: cm.REP, gap: {min: 4095ms, max: 4097ms}}
    - {packet: cm.MRA, from: client, answered: 1, service_timeout: 22}
    - {packet: cm.REP, gap: {min: 16895ms, max: 16897ms}}   # and the path's timeout, 2^(17 - 8) ms
    - cm.MRA
    - cm.RTU
  count: {cm.REP: 3, cm.RTU: 1}
