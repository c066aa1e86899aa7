description: What perftest does on one QP
params: {pattern: flow, op: write, size: 2, depth: 1, count: 20}
network: {transport: ib}
traffic:
  - {pattern: "${pattern}", from: h0, to: h1, op: "${op}", size: "${size}", depth: "${depth}", count: "${count}"}
