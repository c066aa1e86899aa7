description: A host that is recovering has destroyed an ID when its peer's DREQ comes, and answers from TIMEWAIT
hosts:
  host:
    steps:
      - nvme_connect: {to: target, reconnect_delay: 1s}
      - sleep: 5s
  target:
    nvme_target: {}
faults:
  - catastrophic: {host: target, at: 1ms}
expect:
  packets: [{packet: cm.DREQ, from: target}, {packet: cm.DREQ, from: host}]
