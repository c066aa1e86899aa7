description: In time-wait a late copy of the DREQ gets the DREP again; after 2^(17 - 8) ms the IDs are free
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - disconnect
      - wait: TIMEWAIT_EXIT
  server:
    steps:
      - accept: {port: 7471}
      - wait: DISCONNECTED
      - wait: TIMEWAIT_EXIT
faults:
  - duplicate: {packet: cm.DREQ, by: 100ms}
expect:
  packets: [cm.DREP, {packet: cm.DREP, gap: {min: 99ms, max: 101ms}}]
  metrics: {cm_ids_left: 0, sim_time_ns: {min: 512000000, max: 513000000}}
