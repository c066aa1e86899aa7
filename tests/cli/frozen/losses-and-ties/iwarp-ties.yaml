network: {topology: {leaf_spine: {leaves: 3, spines: 2, hosts_per_leaf: 4}}, transport: iwarp}
traffic: [{pattern: poisson, size: 5000, load: 30%, duration: 8us, expect: any}, {pattern: ping_pong, from: h5, to: h4, size: 64, count: 3}]
