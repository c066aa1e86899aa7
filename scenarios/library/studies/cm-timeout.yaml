description: Study - a storm of connections with 2% loss, by the CM's response timeout
params: {timeout: 16}
network: {topology: {star: {hosts: 5}}}
defaults:
  profile: connectx3
  cm: {response_timeout: "${timeout}"}
traffic:
  - {pattern: connection_storm, to: h0, connections: 400, expect: any}
faults:
  - drop: {packet: any, probability: 2%}
