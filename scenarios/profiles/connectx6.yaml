description: ConnectX-6
departures: mlx5
timing:
  # Fitted to perftest on 200 Gb/s InfiniBand; docs/validation.md has the sources and the errors.
  posting: 185ns
  pcie_rate: 196.8Gbps
  # Guesses. The latencies are those of ConnectX-5, for which its maker claims the same.
  doorbell: 430ns
  inline_threshold: 220
  inline_rate: 20Gbps
  pcie_latency: 520ns
  receive: 100ns
  completion: 80ns
  per_atomic: 380ns
  context_cache: 4096
  context_miss: 40ns
  receive_buffer: 2MiB
  min_ack_timeout: 537ms
limits: {queue_size: 32768}
firmware:
  # Guesses, as for ConnectX-3.
  latency: 50us
  latencies: {RST2INIT_QP: 150us, INIT2RTR_QP: 200us, RTR2RTS_QP: 100us, TOERR_QP: 250us}
