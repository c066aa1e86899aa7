description: A server that gives up sends REJ 28 in every state of the handshake, and a DREQ once established
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 28}}
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 28}}
      - connect: {to: server, port: 7471, after: 20s, expect: {event: REJECTED, status: 28}}
      - connect: {to: server, port: 7471, after: 20s, expect: {event: REJECTED, status: 28}}
      - connect: {to: server, port: 7471}
      - wait: DISCONNECTED
  server:
    steps:
      - accept: {port: 7471, after: 20s, abort_after: 1s, expect: ECANCELED}    # before any answer
      - accept: {port: 7471, after: 20s, abort_after: 10s, expect: ECANCELED}   # after its MRA
      - accept: {port: 7471, abort_after: 1s, expect: ECANCELED}    # after its REP
      - accept: {port: 7471, abort_after: 10s, expect: ECANCELED}   # after the client's MRA
      - accept: {port: 7471}
      - abort
expect:
  packets:
    - cm.REJ
    - {packet: cm.MRA, from: server}
    - cm.REJ
    - cm.REP
    - cm.REJ
    - {packet: cm.MRA, from: client}
    - cm.REJ
    - {packet: cm.DREQ, from: server}
  count: {cm.REJ: 4, cm.RTU: 1}
