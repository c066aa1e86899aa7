description: A peer's DREQ leaves a Linux QP in RTS until its application disconnects; illumos's CM fails the QP itself
defaults: {auto_disconnect: false}
hosts:
  client:
    steps:
      - connect: {to: linux, port: 7471}
      - disconnect
      - connect: {to: illumos, port: 7471}
      - disconnect
  linux:
    steps:
      - accept: {port: 7471}
      - wait: DISCONNECTED
      - query_qp: {state: RTS}
      - disconnect
      - query_qp: {state: ERR}
  illumos:
    stack: illumos
    steps:
      - accept: {port: 7471}
      - wait: DISCONNECTED
      - query_qp: {state: ERR}
      - disconnect
expect:
  count: {cm.DREQ: 2, cm.DREP: 2}
