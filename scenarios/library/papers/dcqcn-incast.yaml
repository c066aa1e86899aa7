description: The DCQCN paper's incast keeps its link above 39 Gb/s, but the queue is longer than the paper says
params: {senders: 16, size: 56MB}
network:
  topology: {star: {hosts: 20}}
  rate: 40Gbps
  path_mtu: 1024
  buffer: 6.3MB    # of 12 MB, what the headroom leaves
  switch: {alpha: 1}
  dcqcn: {dialect: paper}
  congestion: dcqcn
traffic:
  - {pattern: incast, to: h0, senders: "${senders}", size: "${size}"}
watch: {ports: [{to: h0}], warm_up: 100ms, for: 50ms}
expect:
  ports: [{to: h0, gbps: {min: 39}}]
