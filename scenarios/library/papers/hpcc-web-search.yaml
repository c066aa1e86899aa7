description: Web search on the 320 hosts of the HPCC paper; it takes duration=30ms and warm_up=5ms to match its plots
params: {congestion: hpcc, load: 0.3, duration: 100us, warm_up: 0}
network:
  topology:
    clos: {pods: 5, edges_per_pod: 4, aggs_per_pod: 4, cores: 16, hosts_per_edge: 16, uplink_rate: 400Gbps}
  path_mtu: 1024
  switch: {alpha: 0.125}
  window: bdp
  congestion: "${congestion}"
  hpcc: {eta: 99}
  dcqcn: {dialect: hpcc}
traffic:
  - {pattern: poisson, sizes: web_search, load: "${load}", duration: "${duration}"}
# Each point of the published plots is a hundredth of the flows. These are the two beside 1 MB, and the last.
statistics: {warm_up: "${warm_up}", size_bins: [10KB, 920KB, 1.1MB, 23.3MB]}
expect:
  metrics: {drops: 0}
