description: A script starts a connection, writes and reads, and then skips an MSN
network: {transport: iwarp}
hosts:
  script:
    scripted: true
    steps:
      - send_packet: {packet: mpa.REQ, port: 7471, markers: true, private_data: hello}
      - await_packet: {packet: mpa.REP, rejected: false, ird: 16}
      - send_packet: {packet: rdmap.WRITE, remote: server.buf, size: 600}
      - send_packet: {packet: rdmap.READ_REQ, remote: server.buf, size: 600, as: read}
      - await_packet: {packet: rdmap.READ_RESP, stag: "${read.sink_stag}", size: 600, fpduptr: 0}
      - send_packet: {packet: rdmap.SEND, msn: 2}
      - await_packet: {packet: rdmap.TERMINATE, layer: 1, error_type: 2, error_code: 3}
      - await_packet: tcp.FIN
      - send_packet: tcp.FIN
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - accept: {port: 7471, recv: {size: 64}, expect: {private_data: hello}}
      - poll: {status: WR_FLUSH_ERR}
expect:
  violations: [ddp.msn-out-of-order]
