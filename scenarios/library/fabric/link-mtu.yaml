description: A link MTU of 1500 leaves room for a path MTU of 1024
network: {link_mtu: 1500}
traffic:
  - {from: h0, to: h1, size: 4KiB}
expect:
  packets: [{packet: rc.WRITE, part: first, size: 1024}]
  count: {rc.WRITE: 4}
