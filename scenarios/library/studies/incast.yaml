description: Study - what an incast does to small writes that share its links, with PFC alone and with DCQCN
params: {size: 20MB}
network:
  topology: {leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 8}}
  congestion: none
traffic:
  - {pattern: incast, senders: 8, to: h15, op: write, size: "${size}"}
  - {pattern: ping_pong, from: h0, to: h14, op: write, size: 64, count: 40, start: 2ms}
watch: [{from: leaf0, to: spine0}, {from: h1}]
expect:
  metrics: {drops: 0}
