description: Each of four hosts writes to each of the others
network: {topology: {star: {hosts: 4}}}
traffic:
  - {pattern: all_to_all, size: 16KiB}
expect:
  metrics: {flows_completed: 12}
