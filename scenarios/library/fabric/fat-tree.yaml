description: In a fat tree of 16 hosts, every flow to another pod crosses six links
network:
  topology: {fat_tree: {k: 4}}
traffic:
  - {pattern: permutation, shift: 8, size: 64KiB}
expect:
  metrics:
    bytes_delivered: 1048576
    data_packet_hops: 1536   # 16 flows x 16 packets x 6 links
    drops: 0
