description: illumos gives up on a command after 3 s, where Linux waits 60 s
hosts:
  host:
    stack: illumos
    steps:
      - qp
      - fw: {command: RST2INIT_QP, expect: TIMEOUT}
faults:
  - firmware: {host: host, command: RST2INIT_QP, hang: true}
expect:
  metrics: {sim_time_ns: 3s}
