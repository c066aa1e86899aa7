description: With PFC on priority 3 alone, flows of priority 0 lose packets, and selective repeat makes up for them
network:
  topology: {star: {hosts: 3}}
  pfc: [3]
  buffer: 256KB
  switch: {alpha: 1}
  recovery: selective_repeat
traffic:
  - {pattern: incast, to: h0, size: 300KB, priority: 0}
expect:
  metrics: {drops: {min: 1}, pfc_pauses: 0, bytes_delivered: 600000}
