description: DCTCP keeps a link full, and its queue near the step at which switches mark
network: {topology: {star: {hosts: 9}}, congestion: dctcp, ecn: {min: 100KB, max: 100KB}}
traffic:
  - {pattern: incast, to: h0, size: 4MB}
expect:
  metrics: {cnps: 0, pfc_pauses: 0}
  ports: [{to: h0, gbps: {min: 99}, queue_mean: {min: 50KB, max: 150KB}}]
watch: {warm_up: 1ms, for: 1ms}
