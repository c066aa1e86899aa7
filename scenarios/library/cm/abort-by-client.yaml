description: A client that gives up sends REJ 4 before the REP, REJ 28 after it, and a DREQ once established
hosts:
  client:
    steps:
      - connect: {to: server, port: 1, abort_after: 1s, expect: ECANCELED}    # before any answer
      - connect: {to: server, port: 2, abort_after: 10s, expect: ECANCELED}   # after the server's MRA
      - connect: {to: server, port: 3, after: 20s, abort_after: 1s, expect: ECANCELED}    # after the REP
      - connect: {to: server, port: 4, after: 20s, abort_after: 10s, expect: ECANCELED}   # after its own MRA
      - connect: {to: server, port: 5}
      - abort
  server:
    steps:
      - parallel:
          - [accept: {port: 1, after: 20s, expect: {event: REJECTED, status: 4}}]
          - [accept: {port: 2, after: 20s, expect: {event: REJECTED, status: 4}}]
          - [accept: {port: 3, expect: {event: REJECTED, status: 28}}]
          - [accept: {port: 4, expect: {event: REJECTED, status: 28}}]
          - [accept: {port: 5}, wait: DISCONNECTED]
expect:
  packets:
    - {packet: cm.REJ, reason: 4, info_length: 8}   # with the client's GUID
    - {packet: cm.MRA, from: server}
    - {packet: cm.REJ, reason: 4}
    - {packet: cm.REJ, reason: 28}
    - {packet: cm.MRA, from: client}
    - {packet: cm.REJ, reason: 28}
    - {packet: cm.DREQ, from: client}
  count: {cm.REJ: 4, cm.REP: 4, cm.RTU: 1}
