description: Two hundred connections come and go under loss
network: {transport: iwarp}
hosts: {server: {}, client: {}}
traffic:
  - {pattern: connection_storm, to: server, connections: 200}
faults:
  - drop: {probability: 0.01}
expect:
  metrics: {connections: 200, qps_left: 0, cm_ids_left: 0}
