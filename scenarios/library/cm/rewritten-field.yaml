description: A field that is changed on the way takes effect, so the two QPs end up with different retry counts and MTUs
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - query_qp: {retry_cnt: 7, path_mtu: 4096}
      - write: {size: 2KiB, remote: server.buf}
      - poll: {status: REM_INV_REQ_ERR}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - accept: {port: 7471}
      - query_qp: {retry_cnt: 1, path_mtu: 1024}
faults:
  - rewrite: {packet: cm.REQ, set: {retry_count: 1, path_mtu_code: 3}}
expect:
  packets: [{packet: rc.WRITE, part: only}, {packet: rc.NAK, syndrome: 0x61}]
