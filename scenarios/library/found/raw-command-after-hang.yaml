description: On a device that failed to come up, a raw command that hangs does not hold up the next for ever
rules_only: true
hosts:
  host:
    steps:
      - fw: {command: QUERY_FW}
      - fw: {command: QUERY_FW}
faults:
  - firmware: {host: host, command: INIT_PORT, nth: 2, status: INTERNAL_ERR}
  - firmware: {host: host, command: QUERY_FW, nth: 2, hang: true}
expect:
  metrics: {command_timeouts: 1}
