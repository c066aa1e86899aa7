description: The DCQCN paper's incast keeps its link above 39 Gb/s; it takes size=60MB, warm_up=100ms and window=50ms to settle
params: {senders: 16, size: 1MB, warm_up: 0, window: 1ms}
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
watch: {ports: [{to: h0}], warm_up: "${warm_up}", for: "${window}"}
expect:
  ports: [{to: h0, gbps: {min: 39}}]
