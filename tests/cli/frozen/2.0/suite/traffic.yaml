description: Sprayed jobs on rails, with a trace long enough to be summed up
params: {size: 256KiB}
network:
  topology: {rails: {servers: 2, gpus: 2, spines: 2}}
  routing: spray
  congestion: nscc
  switch: {trimming: true}
traffic:
  - {name: reduce, pattern: all_reduce, size: "${size}"}
  - {name: store, after: reduce, from: h3, to: h0, size: 1KiB, count: 400}
watch: {ports: [{from: leaf0, to: h0}], flows: [{from: h3, to: h0}], for: 20us}
