description: ConnectX-5
departures: mlx5
timing:
  # Times fitted to a ConnectX-4, and rates to a ConnectX-5; docs/validation.md has the sources and the errors.
  posting: 190ns
  doorbell: 430ns
  inline_threshold: 220     # perftest's, in latency tests
  inline_rate: 20Gbps
  pcie_latency: 520ns
  pcie_rate: 96.6Gbps
  receive: 100ns
  completion: 80ns
  # Guesses.
  per_atomic: 380ns
  context_cache: 4096
  context_miss: 100ns
  receive_buffer: 1MiB
  min_ack_timeout: 30ms
limits: {queue_size: 32768}
firmware:
  # Guesses, as for ConnectX-3.
  latency: 50us
  latencies: {RST2INIT_QP: 150us, INIT2RTR_QP: 200us, RTR2RTS_QP: 100us, TOERR_QP: 250us}
