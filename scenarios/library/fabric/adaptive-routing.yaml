description: Adaptive routing gives a slow uplink only what it can carry
network:
  topology: {leaf_spine: {leaves: 2, spines: 4, hosts_per_leaf: 3}}
  routing: adaptive
traffic:
  - {from: h0, to: h3, size: 2MB}
  - {from: h1, to: h4, size: 2MB}
  - {from: h2, to: h5, size: 2MB}
faults:
  - link_slow: {between: [leaf0, spine0], rate: 10Gbps}
expect:
  metrics: {retransmits: 0, fct_max_ns: {max: 190us}}   # 2 MB take 164 us at 100 Gb/s
