description: Study - flows of the web search sizes at half load on 128 hosts, by the congestion control
params: {congestion: dcqcn, load: 0.5, duration: 200us, warm_up: 0}
network:
  topology: {fat_tree: {k: 8}}
  congestion: "${congestion}"
traffic:
  - {pattern: poisson, sizes: web_search, load: "${load}", duration: "${duration}"}
statistics: {warm_up: "${warm_up}"}
