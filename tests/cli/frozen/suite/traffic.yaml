description: An incast under DCQCN, and two flows from a table
params: {size: 8KiB}
network: {topology: {star: {hosts: 3}}, congestion: dcqcn, dcqcn: {rpg_ai_rate: 50Mbps}}
defaults: {profile: ./card.profile}
traffic:
  - {pattern: incast, to: h0, size: "${size}"}
  - csv: flows.csv
watch: {ports: [{to: h0}], for: 5us}
expect:
  metrics: {flows_completed: 4, drops: 0}
