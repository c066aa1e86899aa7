description: Study - an all-reduce on 1024 GPUs whose neighbouring ranks are in different racks, by the way of routing
params: {routing: ecmp, size: 32KiB, qps: 1}
network:
  topology: {leaf_spine: {leaves: 128, spines: 8, hosts_per_leaf: 8}}
  routing: "${routing}"
  window: 2bdp
traffic:
  - pattern: all_reduce
    algorithm: tree
    size: "${size}"
    qps: "${qps}"
    ranks: [{first: h0, step: 8}, {first: h1, step: 8}, {first: h2, step: 8}, {first: h3, step: 8},
            {first: h4, step: 8}, {first: h5, step: 8}, {first: h6, step: 8}, {first: h7, step: 8}]
expect:
  metrics: {drops: 0, retransmits: 0}
