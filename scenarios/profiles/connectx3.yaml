description: ConnectX-3
departures: mlx4
timing:
  # Fitted to perftest on 40 Gb/s InfiniBand; docs/validation.md has the sources and the errors.
  posting: 190ns
  doorbell: 560ns
  inline_threshold: 220     # perftest's, in latency tests
  inline_rate: 5.5Gbps
  pcie_latency: 700ns
  pcie_rate: 43Gbps         # what a card on FDR reached
  receive: 115ns
  completion: 100ns
  per_packet: 14ns
  per_write: 2ns
  per_send: 38ns
  per_read: 62ns
  per_atomic: 380ns
  # Guesses.
  context_cache: 1024
  context_miss: 700ns
  receive_buffer: 1MiB
  min_ack_timeout: 537ms    # reported for ConnectX-2
firmware:
  # Guesses, which add up to about what cmtime reports for a connection.
  latency: 50us
  latencies: {RST2INIT_QP: 150us, INIT2RTR_QP: 200us, RTR2RTS_QP: 100us, TOERR_QP: 250us}
