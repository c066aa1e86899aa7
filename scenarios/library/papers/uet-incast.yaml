description: Ultra Ethernet's simulator ends an incast of 15 flows in 2478.5 us, and with k=8 one of 127 in 21029 us
params: {k: 4}
network:
  topology: {fat_tree: {k: "${k}"}}
  congestion: nscc
  switch: {trimming: true}
  routing: spray
  spray: mixed
traffic:
  - {pattern: incast, to: h15, size: 2MB}
expect:
  metrics: {fct_max_ns: {min: 2230.7us, max: 2726.3us}}
