description: Without its subnet administrator a route fails; Linux asks 11 times in 2.2 s, and illumos once
network: {transport: ib, subnet_administrator: admin}
hosts:
  linux:
    steps: [sleep: 1ms, connect: {to: illumos, port: 7471, expect: {event: ROUTE_ERROR, status: -110}}]
  illumos:
    stack: illumos
    steps: [sleep: 1ms, connect: {to: linux, port: 7471, expect: {event: ROUTE_ERROR, status: -110}}]
  admin: {steps: [crash]}
expect:
  count: {sa.PATH_GET: 12, cm.REQ: 0}
  # illumos waits for 4.096 us x (2^16 + 2 x 2^18), from 1 ms on.
  metrics: {connect_failures: 2, sim_time_ns: {min: 2416900000, max: 2417000000}}
