description: Atomics return the old value, and a compare-and-swap that does not match changes nothing
hosts:
  client:
    steps:
      - pair: server
      - fetch_add: {remote: server.word, add: 5}
      - poll: {opcode: FETCH_ADD, byte_len: 8, value: 0}
      - cmp_swap: {remote: server.word, compare: 4, swap: 99}
      - poll: {opcode: COMP_SWAP, value: 5}
      - cmp_swap: {remote: server.word, compare: 5, swap: 42}
      - poll: {opcode: COMP_SWAP, value: 5}
      - fetch_add: {remote: server.word, add: 0}
      - poll: {value: 42}
  server:
    steps:
      - mr: {name: word, size: 8}
      - pair: client
expect:
  count: {rc.ATOMIC: 4, rc.ATOMIC_ACK: 4, rc.ACK: 0}
