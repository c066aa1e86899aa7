description: A QP outlives a short loss of its link, and the ack timeout resends what was lost
hosts:
  client:
    steps:
      - pair: {with: server, timeout: 10}
      - wait: PORT_ERR
      - write: {remote: server.buf}
      - wait: PORT_ACTIVE
      - poll: {opcode: RDMA_WRITE}
      - query_qp: {state: RTS}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
faults:
  - link_down: {host: client, at: 1ms, for: 2ms}
expect:
  metrics:
    retransmits: 1
    latency_p50_ns: {min: 4194us, max: 4200us}   # 4.096 us x 2^10, and a round trip
