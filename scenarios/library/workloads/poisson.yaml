description: Flows of mixed sizes arrive at random, at 30% of each host's rate
network: {topology: {star: {hosts: 4}}}
traffic:
  - {pattern: poisson, load: 30%, duration: 20us, sizes: [[1KB, 0], [10KB, 0.8], [100KB, 1]]}
expect:
  metrics: {drops: 0, slowdown_p50: {min: 1}}
