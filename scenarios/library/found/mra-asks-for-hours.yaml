description: An NVMe host that waits as long as an MRA has asked does not hang
hosts:
  host:
    steps:
      - nvme_connect: target
  target: {nvme_target: {}}
rules_only: true
faults:
  - firmware: {host: target, command: RTR2RTS_QP, nth: 1, hang: true}
  - rewrite: {packet: cm.MRA, from: target, nth: 1, set: {service_timeout: 0x1f}}
