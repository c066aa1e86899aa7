description: Ultra Ethernet's simulator ends one flow of 2 MB across a fat tree in 176.2 us
network:
  topology: {fat_tree: {k: 4}}
  congestion: nscc
  switch: {trimming: true}
  routing: spray
  spray: mixed
traffic:
  - {from: h0, to: h13, size: 2MB}
expect:
  metrics: {fct_max_ns: {min: 158.6us, max: 193.8us}}
