description: Figures 3 and 8 of the DCQCN paper - PFC alone favours the sender next to the receiver, and DCQCN does not
params: {congestion: none, size: 80MB, warm_up: 10ms, window: 20ms}
hosts: {r: {}}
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
      - [h1, t1]
      - [h2, t2]
      - [h3, t3]
      - [h4, t4]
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
  - {pattern: incast, to: r, size: "${size}"}
watch: {ports: [{from: h1}, {from: h2}, {from: h3}, {from: h4}], warm_up: "${warm_up}", for: "${window}"}
expect:
  ports: [{from: h4, gbps: {min: 13, max: 20.5}}]
