description: Four hosts reduce a vector of 32 KiB in six rounds of 8 KiB
network: {topology: {star: {hosts: 4}}}
traffic:
  - {pattern: ring_all_reduce, size: 32KiB}
expect:
  metrics: {bytes_delivered: 196608}
