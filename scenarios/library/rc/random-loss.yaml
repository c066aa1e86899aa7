description: Every send arrives once, in order and intact under random loss, duplication and reordering
traffic:
  - {from: h0, to: h1, op: send, size: 10000, count: 100, depth: 4, qp: {timeout: 6}}
faults:
  - drop: {probability: 2%}
  - duplicate: {probability: 2%, by: 3us}
  - delay: {probability: 2%, by: 2us}
expect:
  metrics: {bytes_delivered: 1000000, drops: {min: 1}, retransmits: {min: 1}, qp_errors: 0}
