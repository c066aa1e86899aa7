description: With path MTUs of 4096 and 1024, mlx5 reports an access error for a write, and a length error for a send or a read
defaults: {profile: connectx5}
hosts:
  client:
    steps:
      - pair: {with: server, path_mtu: 4096}
      - write: {size: 4KiB, remote: server.buf}
      - poll: {status: REM_INV_REQ_ERR, vendor_err: 0x8a}
      - qp
      - pair: {with: server, path_mtu: 4096}
      - send: {size: 4KiB}
      - poll: {status: REM_INV_REQ_ERR}
      - qp
      - pair: {with: server, path_mtu: 4096}
      - read: {size: 4KiB, remote: server.buf}
      - poll: {status: LOC_LEN_ERR}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: {with: client, path_mtu: 1024}
      - wait: QP_ACCESS_ERR
      - qp
      - pair: {with: client, path_mtu: 1024}
      - recv: {size: 4KiB}
      - poll: {status: LOC_LEN_ERR}
      - qp
      - pair: {with: client, path_mtu: 1024}
