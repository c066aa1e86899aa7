description: A client follows REJ 24 and then REJ 25 to the host that serves it; one that does not follow sees the REJ
hosts:
  client:
    steps:
      - connect: {to: front, port: 7471, expect: {event: REJECTED, status: 24}}
      - connect: {to: front, port: 7471, follow_redirects: true}
  front:
    steps:
      - repeat: {times: 2, steps: [reject: {port: 7471, redirect: middle}]}
  middle:
    steps:
      - reject: {port: 7471, redirect: server, reason: 25}
  server:
    steps:
      - accept: {port: 7471}
expect:
  packets:
    - {packet: cm.REJ, from: front, reason: 24, info_length: 72}   # a ClassPortInfo
    - {packet: cm.REQ, to: middle}
    - {packet: cm.REJ, from: middle, reason: 25, info_length: 16}   # a GID
    - {packet: cm.REQ, to: server}
    - cm.RTU
  count: {cm.REQ: 4}
