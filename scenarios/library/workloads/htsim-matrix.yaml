description: A connection matrix of htsim, in which a barrier starts the third flow once two are done
network: {topology: {star: {hosts: 3}}}
traffic:
  - {name: matrix, htsim: htsim-matrix.cm}
expect:
  metrics: {bytes_delivered: 24000}
  jobs:
    # The second flow starts after 10 us, and it and the third each take a round trip of 4 us and their bytes' time.
    matrix: {time: {min: 19us, max: 21us}}
