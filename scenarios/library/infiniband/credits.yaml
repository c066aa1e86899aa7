description: Link credits keep an incast lossless in a small buffer, with no pause frames
network:
  transport: ib
  rate: EDR
  topology: {star: {hosts: 5}}
  buffer: 256KiB
traffic:
  - {pattern: incast, to: h0, size: 512KiB}
expect:
  metrics:
    bytes_delivered: 2097152
    drops: 0
    retransmits: 0
    pfc_pauses: 0
    fct_max_ns: {min: 167us, max: 190us}   # 2 MiB at 100 Gb/s take 167.8 us, before headers
