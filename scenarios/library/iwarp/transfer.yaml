description: A write, a read and a send of several DDP segments each, and an orderly close
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 4000, remote: server.buf}
      - read: {size: 4000, remote: server.buf}
      - send: {size: 2000}
      - poll: {opcode: RDMA_WRITE}
      - poll: {opcode: RDMA_READ, byte_len: 4000}
      - poll: {opcode: SEND}
      - disconnect
  server:
    steps:
      - mr: {name: buf, size: 1MiB, fill: pattern}
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
      - poll: {opcode: RECV, byte_len: 2000}
      - wait: DISCONNECTED
expect:
  packets:
    - {packet: tcp.SYN, mss: 1460}
    - {packet: rdmap.WRITE, part: first, size: 1440}   # 1460, less 6 of MPA and 14 of DDP
    - {packet: rdmap.SEND, part: last, msn: 1, message_offset: 1436}
    - {packet: tcp.FIN, from: client}
    - {packet: tcp.FIN, from: server}
  count: {rdmap.WRITE: 3, rdmap.READ_RESP: 3, rdmap.SEND: 2, tcp.RST: 0}
