description: Six ranks reduce 16 KiB over NCCL's two binary trees
network: {topology: {star: {hosts: 6}}}
traffic:
  - {pattern: all_reduce, algorithm: tree, size: 16KiB}
expect:
  # Each tree has five edges, and carries half of the data up and down each.
  metrics: {bytes_delivered: 163840, flows_completed: 20}
