description: A resent atomic gets the saved result, and is not carried out twice
hosts:
  client:
    steps:
      - pair: server
      - fetch_add: {remote: server.word, add: 7}
      - poll: {value: 0}
      - fetch_add: {remote: server.word, add: 0}
      - poll: {value: 7}
  server:
    steps:
      - mr: {name: word, size: 8}
      - pair: client
faults:
  - drop: {packet: rc.ATOMIC_ACK, nth: 1}
expect:
  count: {rc.ATOMIC: 3, rc.ATOMIC_ACK: 3}
