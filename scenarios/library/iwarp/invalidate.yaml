description: A solicited Send with Invalidate wakes an armed CQ, and closes a region to the peer
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - send: {size: 64, solicited: true, invalidate: server.buf}
      - read: {size: 64, remote: server.buf}
      - poll: {opcode: SEND}
      - poll: {status: REM_ACCESS_ERR}
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
      - arm_cq: {solicited_only: true}
      - wait: CQ_EVENT
      - poll: {invalidated: buf}
expect:
  packets: [{packet: rdmap.SEND, opcode: 6}, {packet: rdmap.TERMINATE, layer: 0, error_type: 1}]
