description: With completion by events, 32 commands of 1 ms take two rounds of 16
hosts:
  host:
    firmware: {latencies: {NOP: 1ms}}
    steps:
      - fw: {command: NOP, count: 32, event: true}
expect:
  metrics: {sim_time_ns: 2ms}
