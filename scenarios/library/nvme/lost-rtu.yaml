description: Each queue's Connect overtakes its lost RTU and establishes the connection, so nothing waits for a timer
hosts:
  host:
    steps:
      - nvme_connect: target
      - nvme_write
      - nvme_read
  target:
    nvme_target: {}
faults:
  - drop: cm.RTU
expect:
  packets: [cm.RTU, {packet: rc.SEND, from: host, nvme_opcode: 0x02, gap: {max: 1ms}}]
  count: {cm.REP: 2, cm.RTU: 2}
