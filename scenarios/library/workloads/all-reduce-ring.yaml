description: Four ranks reduce 30,001 bytes in a ring, with two QPs for each connection
network: {topology: {star: {hosts: 4}}}
traffic:
  - {pattern: all_reduce, size: 30001, qps: 2}
expect:
  # Each byte is passed on 2(n - 1) times.
  metrics: {bytes_delivered: 180006, flows_completed: 8}
