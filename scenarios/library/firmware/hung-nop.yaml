description: A NOP by event only tests the interrupt, so its timeout does not reset the device
hosts:
  host:
    steps:
      - mr: {name: buf, size: 4KiB}
      - fw: {command: NOP, event: true, expect: TIMEOUT}
      - dereg_mr: buf   # a reset would have lost it
faults:
  - firmware: {host: host, command: NOP, hang: true}
expect:
  metrics: {command_timeouts: 1, sim_time_ns: 60s}
