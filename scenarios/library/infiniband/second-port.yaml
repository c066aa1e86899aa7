description: RC and UD QPs on the second ports reach each other there
network: {transport: ib}
hosts:
  client:
    steps:
      - pair: {with: server, port_num: 2}
      - send
      - poll
      - query_qp: {port_num: 2}
      - qp: {type: ud}
      - pair: {with: server, port_num: 2}
      - sleep: 1ms   # a datagram that finds no receive is lost
      - send: {size: 100}
      - poll
  server:
    steps:
      - pair: {with: client, port_num: 2}
      - recv
      - poll
      - qp: {type: ud}
      - pair: {with: client, port_num: 2}
      - recv
      - poll: {byte_len: 140}
