description: QDR carries 32 Gb/s after its line coding
network: {transport: ib, rate: QDR}
traffic:
  - {from: h0, to: h1, size: 1MiB}
expect:
  metrics:
    goodput_gbps: {min: 31.3, max: 31.8}   # 32 x 4096 / (4096 + 26 bytes of headers), less a round trip
