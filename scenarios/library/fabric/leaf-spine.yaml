description: Flows between leaves cross four links, and a flow within a leaf two
network:
  topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2}}
traffic:
  - {pattern: permutation, shift: 1, size: 64KiB}
expect:
  metrics:
    bytes_delivered: 262144
    data_packet_hops: 192   # 16 packets x (2 + 4 + 2 + 4) links
    drops: 0
