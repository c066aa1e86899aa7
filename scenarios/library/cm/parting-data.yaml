description: A DREQ and its DREP carry private data, and the DREP that is repeated in time-wait has it again
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - disconnect: {private_data: bye, expect: {private_data: farewell}}
  server:
    auto_disconnect: false
    steps:
      - accept: {port: 7471}
      - wait: {event: DISCONNECTED, private_data: bye}
      - disconnect: {private_data: farewell}
faults:
  - duplicate: {packet: cm.DREQ, by: 100ms}
expect:
  packets:
    - {packet: cm.DREQ, private_data: bye}
    - {packet: cm.DREP, private_data: farewell}
    - {packet: cm.DREP, private_data: farewell, gap: {min: 99ms}}
