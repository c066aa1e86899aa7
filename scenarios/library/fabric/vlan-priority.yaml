description: Frames carry the VLAN's priority, and PFC pauses that priority
network:
  topology: {star: {hosts: 4}}
  buffer: 128KiB
  vlan: {id: 100, priority: 3}
traffic:
  - {pattern: incast, to: h0, size: 256KiB}
expect:
  packets:
    - {packet: rc.WRITE, vlan: 100, sl: 3}
    - {packet: pfc, from: switch0, priority: 3}
  metrics: {drops: 0, bytes_delivered: 786432}
