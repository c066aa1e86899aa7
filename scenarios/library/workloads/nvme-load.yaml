description: Two hosts read from one NVMe target, four commands at a time
network: {topology: {star: {hosts: 3}}}
traffic:
  - {pattern: nvme, to: h0, op: read, count: 8, depth: 4}
expect:
  metrics: {bytes_delivered: 65536}
