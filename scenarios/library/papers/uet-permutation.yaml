description: Ultra Ethernet's simulator ends a permutation of 1024 hosts in 200.5 us, and with entropies=1 in 889.9 us
params: {entropies: 128}
network:
  topology: {fat_tree: {k: 16}}
  congestion: nscc
  switch: {trimming: true}
  routing: spray
  spray: {balance: mixed, entropies: "${entropies}"}
traffic:
  - {pattern: permutation, size: 2MB}
expect:
  metrics: {fct_max_ns: {min: 180.5us, max: 220.5us}}
