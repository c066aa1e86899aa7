description: A lost RTU is repaired by a repeated REP
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
faults:
  - drop: {packet: cm.RTU, nth: 1}
expect:
  packets:
    - cm.REP
    - {packet: cm.REP, gap: {min: 4095ms, max: 4097ms}}   # 2^(20 - 8) ms
    - cm.RTU
  count: {cm.REQ: 1, cm.REP: 2, cm.RTU: 2}
