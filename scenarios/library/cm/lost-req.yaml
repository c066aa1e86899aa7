description: A lost REQ is sent again after the response timeout
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
  server:
    steps:
      - accept: {port: 7471}
faults:
  - drop: {packet: cm.REQ, nth: 1}
expect:
  packets:
    - cm.REQ
    # Linux waits 2^(20 - 8) ms for the answer, and twice the packet lifetime of 2^(16 - 8) ms.
    - {packet: cm.REQ, gap: {min: 4607ms, max: 4609ms}}
    - cm.REP
    - cm.RTU
  count: {cm.REQ: 2}
