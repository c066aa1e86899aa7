description: TIMELY slows an incast down by its round trips alone
network: {topology: {star: {hosts: 3}}, congestion: timely}
traffic:
  - {pattern: incast, to: h0, size: 8MB}
expect:
  metrics: {ecn_marks: 0, cnps: 0, pfc_pauses: 0, drops: 0}
