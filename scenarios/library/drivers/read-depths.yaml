description: Linux allows 128 outstanding reads and takes a responder depth of 0 as none; illumos allows 16 and takes 0 as 1
network: {transport: ib}
hosts:
  linux:
    steps:
      - mr: {name: buf, size: 64}
      - pair: {with: illumos, max_rd_atomic: 128, max_dest_rd_atomic: 0}
      - query_qp: {max_rd_atomic: 128, qp_access_flags: remote_write}
      - read: {remote: illumos.buf}
      - poll: {opcode: RDMA_READ}
  illumos:
    stack: illumos
    steps:
      - mr: {name: buf, size: 64}
      - qp
      - modify_qp: {state: INIT}
      - modify_qp: {state: RTR}
      - modify_qp: {state: RTS, max_rd_atomic: 17, expect: EINVAL}
      - pair: {with: linux, max_rd_atomic: 16, max_dest_rd_atomic: 0}
      - sleep: 1ms
      - read: {remote: linux.buf}
      - poll: {status: REM_INV_REQ_ERR}
