description: Each host of a fat tree writes to the host half the tree away
params: {k: 8, size: 20MB, ack_req_freq: 8}
network:
  topology: {fat_tree: {k: "${k}"}}
traffic:
  - pattern: permutation
    size: ${size}
    qp: {ack_req_freq: "${ack_req_freq}"}
expect:
  metrics: {drops: 0, retransmits: 0}
