description: Two rails gather their weights, compute and scatter gradients, and then a broadcast follows both
network: {topology: {rails: {servers: 3, gpus: 2, spines: 1}}}
traffic:
  - {name: weights0, pattern: all_gather, ranks: {step: 2}, size: 12KB}
  - {name: weights1, pattern: all_gather, ranks: {first: h1, step: 2}, size: 12KB}
  - {name: gradients0, after: weights0, start: 50us, pattern: reduce_scatter, ranks: {step: 2}, size: 12KB}
  - {name: gradients1, after: weights1, start: 80us, pattern: reduce_scatter, ranks: {first: h1, step: 2}, size: 12KB}
  - {name: loss, after: [gradients0, gradients1], pattern: broadcast, size: 8}
expect:
  metrics: {bytes_delivered: 96040}
  jobs:
    # Two steps and the last acknowledgement each cross two links of 1 us.
    gradients1: {time: {min: 6us, max: 8us}}
