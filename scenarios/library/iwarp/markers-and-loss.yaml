description: Data arrives intact, with markers, over a path that loses, reorders and cuts segments
network: {transport: iwarp}
hosts:
  client:
    mpa: {markers: true}
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 256KiB, remote: server.buf}
      - read: {size: 256KiB, remote: server.buf}
      - poll: {count: 2}
  server:
    mpa: {markers: true}
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
faults:
  - drop: {probability: 0.02}
  - delay: {probability: 0.05, by: 3us}
  - split: {probability: 0.3}
expect:
  metrics: {bytes_delivered: 524288, retransmits: {min: 1}}
