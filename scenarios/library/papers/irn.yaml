description: IRN, which is selective ACKs and a cap of one BDP without PFC, against pfc=true and recovery=go_back_n
params: {pfc: false, recovery: sack, congestion: none, duration: 500us, warm_up: 0}
network:
  topology: {fat_tree: {k: 6}}
  rate: 40Gbps
  delay: 2us
  path_mtu: 1024
  buffer: 1440KB    # two bandwidth-delay products for each port
  switch: {xoff: 220KB, queue_limit: 240KB}
  pfc: "${pfc}"
  recovery: "${recovery}"
  sack: {span: 110, reorder_window: 0, resend_after: 320us}
  congestion: "${congestion}"
  dcqcn: {dialect: paper}
traffic:
  - {pattern: poisson, sizes: web_search, load: 0.7, duration: "${duration}"}
statistics: {warm_up: "${warm_up}"}
expect:
  metrics: {qp_errors: 0}
