description: A Send as RTR takes MSN 1 but no receive, and lets the server speak first
network: {transport: iwarp}
hosts:
  client:
    mpa: {peer_to_peer: true, rtr: [send]}
    steps:
      - connect: {to: server, port: 7471, recv: {count: 1, size: 4KiB}}
      - poll: {opcode: RECV}
      - send: {size: 64}
      - poll
  server:
    steps:
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
      - send: {size: 64}
      - poll: {opcode: SEND}
      - poll: {opcode: RECV, byte_len: 64}
expect:
  packets:
    - {packet: rdmap.SEND, from: client, msn: 1, size: 0}
    - {packet: rdmap.SEND, from: server, msn: 1}
    - {packet: rdmap.SEND, from: client, msn: 2}
