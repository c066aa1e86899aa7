description: Study - the all-reduce on 1024 GPUs with one uplink at a quarter of its rate, and one that dies under it
params: {routing: ecmp, size: 32KiB, qps: 1}
network:
  topology: {leaf_spine: {leaves: 128, spines: 8, hosts_per_leaf: 8}}
  routing: "${routing}"
  window: 2bdp
  reroute_after: 20us
  recovery: sack
  sack: {resend_after: 200us}
traffic:
  - pattern: all_reduce
    algorithm: tree
    size: "${size}"
    qps: "${qps}"
    ranks: [{first: h0, step: 8}, {first: h1, step: 8}, {first: h2, step: 8}, {first: h3, step: 8},
            {first: h4, step: 8}, {first: h5, step: 8}, {first: h6, step: 8}, {first: h7, step: 8}]
faults:
  - link_slow: {between: [leaf5, spine2], rate: 25Gbps}
  - link_down: {between: [leaf70, spine6], at: 10us}
expect:
  metrics: {qp_errors: 0}
