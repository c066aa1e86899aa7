description: Ten clients connect to one server many times over, and one packet in a hundred is lost
params: {connections: 100000}
network: {topology: {star: {hosts: 11}}}
traffic:
  - {pattern: connection_storm, to: h0, connections: "${connections}"}
faults:
  - drop: {probability: 0.01}
expect:
  metrics: {cm_ids_left: 0, qps_left: 0}
