description: Paired QPs get a connection of their own, on which either side may send first
network: {transport: iwarp}
hosts:
  left:
    steps: [pair: {with: right}, recv: {size: 64}, poll: {opcode: RECV}]
  right:
    steps: [pair: {with: left}, send: {size: 64}, poll]
expect:
  packets: [{packet: mpa.REQ, from: left, port: 18515}, {packet: rdmap.WRITE, size: 0}, rdmap.SEND]
