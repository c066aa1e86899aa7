description: With quirk mpa.markers-drift, the receiver takes data for a marker
network: {transport: iwarp}
hosts:
  client:
    quirks: [mpa.markers-drift]
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 300, remote: server.buf, count: 3}
  server:
    mpa: {markers: true}
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471}
expect:
  packets: [{packet: rdmap.TERMINATE, layer: 2}]
  violations: [mpa.bad-marker]
