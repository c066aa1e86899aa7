description: Flows come from a CSV file, each with its size and start
network: {topology: {star: {hosts: 3}}}
traffic:
  - csv: flows-from-a-table.csv
expect:
  metrics: {flows_completed: 3, bytes_delivered: 34192}
