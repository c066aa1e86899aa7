description: Routes are repaired 100 us after an uplink dies, long before a QP would time out
network:
  topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}}
  reroute_after: 100us
traffic:
  - {pattern: permutation, size: 4MB}
faults:
  - link_down: {between: [leaf0, spine0], at: 100us}
expect:
  metrics: {drops: {min: 1}, flows_completed: 8, fct_max_ns: {max: 10ms}}
