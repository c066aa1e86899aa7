description: With polling, 32 commands of 1 ms run one after another
hosts:
  host:
    firmware: {latencies: {NOP: 1ms}, completion: polling}
    steps:
      - fw: {command: NOP, count: 32}
expect:
  metrics: {sim_time_ns: 32ms}
