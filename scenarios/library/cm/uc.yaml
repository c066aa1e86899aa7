description: The CM connects UC QPs too, in a port space of their own
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: {event: REJECTED, status: 8}}
      - connect: {to: server, port: 7471, type: UC}
      - send: {size: 100}
      - poll: {opcode: SEND}
  server:
    steps:
      - accept: {port: 7471, type: UC, recv: {count: 1}}
      - poll: {opcode: RECV, byte_len: 100}
expect:
  packets: [{packet: cm.REQ, transport_type: 1, service_id: 0x13f1d2f}, cm.RTU, uc.SEND]   # space 0x13f
  count: {rc.ACK: 0}
