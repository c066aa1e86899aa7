description: A write with immediate to a read-only region fails the receive that it consumed
hosts:
  client:
    steps:
      - pair: server
      - write: {remote: server.buf, imm: 1}
      - poll: {status: REM_ACCESS_ERR, vendor_err: 0x88}
  server:
    steps:
      - mr: {name: buf, size: 4KiB, access: remote_read}
      - pair: client
      - recv
      - poll: {status: LOC_ACCESS_ERR}
expect:
  packets: [{packet: rc.NAK, syndrome: 0x62}]
