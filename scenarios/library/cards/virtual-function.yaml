description: A virtual function on InfiniBand refuses an address without a GRH
network: {transport: ib}
hosts:
  client:
    virtual_function: true
    steps:
      - qp
      - modify_qp: {state: INIT}
      - modify_qp: {state: RTR, ah_attr: {is_global: false}, expect: EINVAL}
      - pair: server
      - send
      - poll
  server: {steps: [pair: client, recv, poll]}
expect:
  packets: [{packet: rc.SEND, hop_limit: 64}]
