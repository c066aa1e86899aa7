description: Sprayed packets arrive out of order, and none is sent again
network:
  topology: {leaf_spine: {leaves: 2, spines: 4, hosts_per_leaf: 4}}
  routing: spray
traffic:
  - {pattern: permutation, size: 1MB}
expect:
  metrics: {reordered: {min: 1}, retransmits: 0, fct_max_ns: {max: 110us}}
