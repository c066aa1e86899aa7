description: PFC keeps an incast lossless in a small buffer, and the receiver's link full
network:
  topology: {star: {hosts: 5}}
  buffer: 256KiB
traffic:
  - {pattern: incast, to: h0, size: 512KiB}
expect:
  metrics:
    bytes_delivered: 2097152
    drops: 0
    retransmits: 0
    pfc_pauses: {min: 1}
    fct_max_ns: {min: 167us, max: 190us}   # 2 MiB at 100 Gb/s take 167.8 us, before headers
