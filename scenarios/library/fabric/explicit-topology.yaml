description: A slow, long link between two switches sets a flow's time
network:
  topology:
    switches: [west, east]
    links:
      - [client, west]
      - {between: [west, east], rate: 10Gbps, delay: 50us}
      - [east, server]
hosts: {client: {}, server: {}}
traffic:
  - {from: client, to: server, size: 256KiB}
expect:
  metrics:
    data_packet_hops: 192   # 64 packets x 3 links
    fct_max_ns: {min: 313us, max: 322us}   # 209.7 us at 10 Gb/s and a round trip of 104 us, before headers
