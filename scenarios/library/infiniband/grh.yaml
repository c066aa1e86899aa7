description: With a GRH, InfiniBand packets carry a hop limit and a traffic class, and a datagram's receiver sees it
network: {transport: ib, grh: true}
hosts:
  client:
    steps:
      - qp: {type: ud}
      - pair: {with: server, ah_attr: {hop_limit: 9, traffic_class: 32}}
      - send: {size: 100}
      - poll
  server:
    steps:
      - qp: {type: ud}
      - pair: client
      - recv
      - poll: {byte_len: 140, grh: true}
expect:
  packets: [{packet: ud.SEND, hop_limit: 9, traffic_class: 32}]
