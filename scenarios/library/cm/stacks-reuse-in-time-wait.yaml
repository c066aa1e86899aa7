description: In time-wait Linux has forgotten its peer's QP; illumos rejects it as stale, and holds back its own QP
hosts:
  client:
    steps:
      - connect: {to: linux, port: 7471, name: first}
      - disconnect
      - connect: {to: linux, port: 7471, qp: first}
      - connect: {to: illumos, port: 7471, name: second}
      - disconnect
      - connect: {to: illumos, port: 7471, qp: second, expect: {event: REJECTED, status: 10}}
      - connect: {to: illumos, port: 7471}
  linux:
    steps: [accept: {port: 7471}, accept: {port: 7471}]
  illumos:
    stack: illumos
    steps:
      - accept: {port: 7471, name: own}
      - wait: DISCONNECTED
      - accept: {port: 7471, qp: own}
expect:
  packets:
    - {packet: cm.REJ, from: illumos, reason: 10}
    - cm.REQ
    # The rest of its time-wait, which is the REQ's ack timeout of 4.096 us x 2^17.
    - {packet: cm.REP, from: illumos, gap: {min: 536ms, max: 537ms}}
