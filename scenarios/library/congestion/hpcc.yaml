description: HPCC holds an incast at 95% of its link, with next to no queue
network: {topology: {star: {hosts: 5}}, congestion: hpcc, path_mtu: 1024}
traffic:
  - {pattern: incast, to: h0, size: 2MB}
expect:
  ports: [{to: h0, gbps: {min: 93, max: 97}, queue_p95: {max: 5KB}}]
watch: {warm_up: 100us, for: 400us}
