description: Eight TCP flows share a lossy link, and all their data arrives
network: {transport: iwarp, pfc: false, buffer: 64KiB, topology: {star: {hosts: 9}}}
defaults: {tcp: {min_rto: 1ms}}
traffic:
  - {pattern: incast, senders: 8, to: h0, op: write, size: 1MB}
expect:
  metrics: {bytes_delivered: 8000000, drops: {min: 1}, qp_errors: 0}
