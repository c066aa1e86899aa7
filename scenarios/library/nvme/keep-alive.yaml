description: A Keep Alive every half timeout holds an idle controller up
hosts:
  host:
    steps:
      - nvme_connect: {to: target, keep_alive: 2s}
      - sleep: 10s
      - nvme_read
  target:
    nvme_target: {}
expect:
  packets:
    - {packet: rc.SEND, from: host, kato: 2000}
    - {packet: rc.SEND, from: host, nvme_opcode: 0x18, gap: {min: 1s, max: 1001ms}}
    - {packet: rc.SEND, from: host, nvme_opcode: 0x18, gap: {min: 1s, max: 1001ms}}
  count: {cm.DREQ: 0}
