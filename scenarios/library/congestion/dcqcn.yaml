description: DCQCN answers an incast with marks and CNPs, and no port is paused
network: {topology: {star: {hosts: 3}}, congestion: dcqcn}
traffic:
  - {pattern: incast, to: h0, size: 2MB}
expect:
  packets: [{packet: cnp, from: h0, traffic_class: 0xc2}]
  metrics: {ecn_marks: {min: 1}, pfc_pauses: 0, drops: 0}
