description: Study - goodput and latency by message size and card
params: {size: 4KiB, depth: 64}
network: {transport: ib, rate: HDR, delay: 100ns}
defaults: {profile: connectx5}
traffic:
  - {from: h0, to: h1, op: write, size: "${size}", depth: "${depth}", count: 500}
