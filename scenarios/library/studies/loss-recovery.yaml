description: Study - goodput by rate of loss, with go-back-N and with selective repeat
params: {loss: 0.1%}
network: {path_mtu: 1024, delay: 2us, topology: star, recovery: go_back_n}
traffic:
  # A lost NAK or repair costs go-back-N a timeout, so that is short: 131 us.
  - {from: h0, to: h1, op: write, size: 1MiB, count: 20, qp: {timeout: 5}}
faults:
  - drop: {packet: rc.WRITE, probability: "${loss}"}
