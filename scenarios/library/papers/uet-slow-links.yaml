description: With eight links at a quarter of their rate, Ultra Ethernet's simulator ends that permutation in 219.6 us
params: {balance: mixed, ack_every: 16KiB}
network:
  topology: {fat_tree: {k: 16}}
  congestion: nscc
  switch: {trimming: true}
  routing: spray
  spray: {balance: "${balance}", entropies: 128}
  sack: {ack_every: "${ack_every}"}
traffic:
  - {pattern: permutation, size: 2MB}
faults:
  - link_slow: {between: [core0, agg0], one_way: true, rate: 25Gbps}
  - link_slow: {between: [core1, agg0], one_way: true, rate: 25Gbps}
  - link_slow: {between: [core2, agg0], one_way: true, rate: 25Gbps}
  - link_slow: {between: [core3, agg0], one_way: true, rate: 25Gbps}
  - link_slow: {between: [core4, agg0], one_way: true, rate: 25Gbps}
  - link_slow: {between: [core5, agg0], one_way: true, rate: 25Gbps}
  - link_slow: {between: [core6, agg0], one_way: true, rate: 25Gbps}
  - link_slow: {between: [core7, agg0], one_way: true, rate: 25Gbps}
expect:
  metrics: {fct_max_ns: {min: 197.6us, max: 241.5us}}
