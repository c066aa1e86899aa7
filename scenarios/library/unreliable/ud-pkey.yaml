description: A limited member of a partition can reach a full member, but not another limited one
network: {transport: ib}
hosts:
  client:
    pkeys: [0x0001]
    steps:
      - qp: {type: ud}
      - pair: limited
      - send
      - poll
      - qp: {type: ud}
      - pair: full
      - send
      - poll
  limited:
    pkeys: [0x0001]
    steps:
      - qp: {type: ud}
      - pair: client
      - recv
      - sleep: 1ms
      - poll: {empty: true}
  full:
    pkeys: [0xffff, 0x8001]
    steps:
      - qp: {type: ud}
      - pair: {with: client, pkey_index: 1}
      - recv
      - poll: {opcode: RECV}
expect:
  packets: [{packet: ud.SEND, to: limited, pkey: 1}, {packet: ud.SEND, to: full, pkey: 1}]
  metrics: {discards: 1}
