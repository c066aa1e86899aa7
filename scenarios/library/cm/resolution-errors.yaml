description: Resolving an address or a route can time out, or only be slow; no REQ leaves before both are done
network: {transport: ib}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: ADDR_ERROR, status: -110}}
      - connect: {to: server, port: 7471, expect: {event: ROUTE_ERROR, status: -110}}
      - connect: {to: server, port: 7471}
      - connect: {to: 10.9.9.9, port: 7471, expect: ADDR_ERROR}   # no simulated host has it
  server:
    steps:
      - accept: {port: 7471}
faults:
  - resolution: {host: client, stage: address, nth: 1}
  - resolution: {host: client, stage: route, nth: 1}
  - resolution: {host: client, stage: route, nth: 2, delay: 500ms}
expect:
  count: {cm.REQ: 1}
  metrics: {connect_failures: 3, setup_max_ns: {min: 500000000, max: 501000000}}
