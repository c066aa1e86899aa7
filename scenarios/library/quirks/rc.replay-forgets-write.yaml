description: With quirk rc.replay-forgets-write, a duplicate read in the middle of a write makes the write fail
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 20}
      - read: {size: 12KiB, remote: server.buf}   # PSNs 20 to 22
      - poll: {opcode: RDMA_READ}
      - write: {size: 12KiB, remote: server.buf, offset: 12KiB}
      - poll: {status: REM_INV_REQ_ERR}
  server:
    quirks: [rc.replay-forgets-write]
    steps:
      - mr: {name: buf, size: 24KiB, fill: pattern}
      - pair: client
faults:
  - duplicate: {packet: rc.READ_REQ, until: {packet: rc.WRITE, part: first}}
expect:
  packets: [{packet: rc.NAK, psn: 24, syndrome: 0x61}]
  violations: [rc.replay-broke-write]
