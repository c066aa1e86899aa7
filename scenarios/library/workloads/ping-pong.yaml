description: Two ConnectX-3 cards answer each other's writes, as in ib_write_lat
network: {transport: ib, rate: QDR, delay: 100ns}
defaults: {profile: connectx3}
traffic:
  - {pattern: ping_pong, from: h0, to: h1, size: 2, count: 3}
expect:
  metrics: {round_trip_p50_ns: {min: 1900, max: 2000}}   # perftest prints half: 0.98 us
