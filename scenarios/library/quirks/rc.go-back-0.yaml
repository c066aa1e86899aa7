description: With quirk rc.go-back-0, a write of 256 packets gets nowhere for as long as one in 200 is lost
defaults:
  quirks: [rc.go-back-0]
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 0}
      - write: {size: 1MiB, remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
  server:
    steps:
      - mr: {name: buf, size: 1MiB}
      - pair: client
faults:
  - drop: {packet: rc.WRITE, nth: [200, 400, 600, 800, 1000]}
expect:
  packets: [{packet: rc.NAK, psn: 0}, {packet: rc.WRITE, part: first}]
  count: {rc.NAK: 5, rc.WRITE: {min: 1256}}   # all 256 after the last loss
  violations: [rc.nak-behind-received]
