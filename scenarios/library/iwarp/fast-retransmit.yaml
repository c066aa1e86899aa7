description: Three duplicate ACKs repair a loss within microseconds, across a wrap of the sequence numbers
network: {transport: iwarp}
hosts:
  client:
    tcp: {initial_sequence: 0xfffff000}
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 64KiB, remote: server.buf}
      - poll
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
faults:
  - drop: {packet: rdmap.WRITE, nth: 3}
expect:
  packets: [{packet: rdmap.WRITE, resent: true}]
  metrics: {retransmits: 1, latency_p99_ns: {max: 100000}}
