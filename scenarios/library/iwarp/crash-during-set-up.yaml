description: A flow whose sender crashes before it is connected ends, and does not hang
network: {transport: iwarp}
traffic:
  - {pattern: flow, from: h0, to: h1, op: write, size: 1MB, expect: any}
faults:
  - crash: {host: h0, at: 3us}
expect:
  count: {mpa.REQ: 0}
