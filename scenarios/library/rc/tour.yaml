description: A connection, a write that loses a packet and recovers, a read, and a disconnect
params:
  size: 16KiB   # three packets or more, so that one follows the lost one; try --set size=1MiB
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: "${size}", remote: server.buf}
      - poll: {opcode: RDMA_WRITE}
      - read: {size: 4KiB, remote: server.buf}
      - poll: {opcode: RDMA_READ, byte_len: 4KiB}
      - disconnect
  server:
    steps:
      - mr: {name: buf, size: 1GiB, access: [remote_write, remote_read]}
      - accept: {port: 7471}
      - wait: DISCONNECTED
faults:
  - drop: {packet: rc.WRITE, nth: 2}
expect:
  packets:
    - cm.REQ
    - cm.REP
    - cm.RTU
    - rc.WRITE
    - {packet: rc.NAK, syndrome: 0x60}   # PSN sequence error
    - rc.WRITE
    - rc.ACK
    - rc.READ_REQ
    - rc.READ_RESP
    - cm.DREQ
    - cm.DREP
  count: {rc.NAK: 1}
