network: {topology: {leaf_spine: {leaves: 3, spines: 2, hosts_per_leaf: 4}}, transport: roce, pfc: false, buffer: 100KB}
traffic: [{pattern: incast, to: h3, op: send, size: 40KB, count: 3, expect: any}, {pattern: incast, to: h2, op: send, size: 5000, count: 1, expect: any}]
