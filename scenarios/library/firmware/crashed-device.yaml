description: Without an event queue the driver never hears of a crash, and commands answer INTERNAL_ERR
hosts:
  host:
    steps:
      - fw: {command: HW2SW_EQ, input_modifier: 0}
      - fw: NOP
      - sleep: 2ms
      - fw: {command: NOP, expect: INTERNAL_ERR}
faults:
  - catastrophic: {host: host, at: 1ms}
