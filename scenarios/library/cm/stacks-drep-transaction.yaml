description: Linux takes a DREP by its IDs alone; illumos wants the transaction ID too, and sends its DREQ again
hosts:
  linux:
    steps: [connect: {to: server, port: 7471}, disconnect]
  illumos:
    stack: illumos
    steps: [sleep: 10s, connect: {to: server, port: 7471}, disconnect]
  server:
    steps:
      - repeat: {times: 2, steps: [accept: {port: 7471}]}
faults:
  - rewrite: {packet: cm.DREP, nth: [1, 2], set: {transaction_id: 0xbad}}
expect:
  packets: [{packet: cm.DREQ, from: linux}, {packet: cm.DREQ, from: illumos}, {packet: cm.DREQ, from: illumos}]
  count: {cm.DREQ: 3}
