description: With data placed out of order, a flag that was written last can land before the data that it announces
network: {recovery: sack}
hosts:
  client:
    steps:
      - pair: server
      - write: {remote: server.message, data: ready}
      - write: {remote: server.flag, data: {hex: "01"}}
      - poll: {count: 2}
  server:
    steps:
      - mr: {name: message, size: 5}
      - mr: {name: flag, size: 1}
      - pair: client
      - sleep: 20us
      - check_mr: {name: flag, data: {hex: "01"}}
      - check_mr: {name: message, data: {hex: "0000000000"}}
      - sleep: 100us
      - check_mr: {name: message, data: ready}
faults:
  - delay: {packet: rc.WRITE, nth: 1, by: 50us}
expect:
  metrics: {reordered: 1, retransmits: 0}
