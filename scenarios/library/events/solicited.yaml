description: A CQ armed for solicited events sleeps through an ordinary send, and wakes for a solicited one
hosts:
  client:
    steps:
      - mr: {name: flag, size: 64}
      - pair: server
      - send: {size: 1}
      - sleep: 1ms
      - send: {size: 2, solicited: true}
      - poll: {count: 2}
  server:
    steps:
      - pair: client
      - recv: {count: 2}
      - arm_cq: {solicited_only: true}
      - wait: CQ_EVENT
      - write: {remote: client.flag}   # shows on the wire when the event came
      - poll: {count: 2, opcode: RECV}
      - poll: {opcode: RDMA_WRITE}
expect:
  packets:
    - {packet: rc.SEND, solicited: false}
    - {packet: rc.SEND, solicited: true}
    - {packet: rc.WRITE, gap: {max: 2us}}
