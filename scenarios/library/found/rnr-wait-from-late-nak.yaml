description: A requester times its wait from a late RNR NAK, and a second one does not lengthen it
rules_only: true
hosts:
  client:
    steps:
      - pair: {with: server}
      - send
  server:
    steps:
      - pair: {with: client}
      - sleep: 135ms
      - recv
faults:
  - rewrite: {packet: rc.SEND, from: client, nth: 2, set: {psn: 0xffffff}}
  - delay: {packet: rc.RNR_NAK, from: server, nth: 1, by: 134.217747ms}
  - delay: {packet: rc.SEND, from: client, nth: 3, by: 10us}
