description: Figures 4 and 9 of the DCQCN paper - PFC slows a flow that shares no bottleneck with an incast
params: {congestion: none, size: 100MB, size_under_t3: 0, victim_size: 100MB, warm_up: 20ms, window: 20ms}
hosts: {r: {}, vs: {}, vr: {}}
network:
  rate: 40Gbps
  path_mtu: 1024
  buffer: 6.3MB    # of 12 MB, what the headroom leaves
  switch: {alpha: 1}
  dcqcn: {dialect: paper}
  congestion: "${congestion}"
  topology:
    switches: [t1, t2, t3, t4, l1, l2, l3, l4, s1, s2]
    links:
      - [h11, t1]
      - [h12, t1]
      - [h13, t1]
      - [h14, t1]
      - [vs, t1]
      - [vr, t2]
      - [h31, t3]
      - [h32, t3]
      - [r, t4]
      # The three tiers of the testbed.
      - [t1, l1]
      - [t1, l2]
      - [t2, l1]
      - [t2, l2]
      - [t3, l3]
      - [t3, l4]
      - [t4, l3]
      - [t4, l4]
      - [l1, s1]
      - [l1, s2]
      - [l2, s1]
      - [l2, s2]
      - [l3, s1]
      - [l3, s2]
      - [l4, s1]
      - [l4, s2]
traffic:
  - {from: h11, to: r, size: "${size}"}
  - {from: h12, to: r, size: "${size}"}
  - {from: h13, to: r, size: "${size}"}
  - {from: h14, to: r, size: "${size}"}
  - {from: h31, to: r, size: "${size_under_t3}"}
  - {from: h32, to: r, size: "${size_under_t3}"}
  - {from: vs, to: vr, size: "${victim_size}"}
watch: {ports: [{from: vs}], warm_up: "${warm_up}", for: "${window}"}
expect:
  metrics: {drops: 0, pfc_pauses: {min: 1}}
