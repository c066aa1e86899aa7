description: Both sides disconnect at once, and each answers the other's DREQ
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - disconnect
      - query_qp: {state: ERR}
      - wait: TIMEWAIT_EXIT
  server:
    steps:
      - accept: {port: 7471}
      - disconnect
      - query_qp: {state: ERR}
      - wait: TIMEWAIT_EXIT
faults:
  - delay: {packet: cm.DREQ, from: client, until: {packet: cm.DREQ, from: server}}
expect:
  packets: [cm.DREQ, cm.DREQ, cm.DREP, cm.DREP]
  count: {cm.DREQ: 2, cm.DREP: 2}
