description: An armed QP with no alternate path has nowhere to go, and fails when its retries run out
network: {transport: ib}
hosts:
  client:
    steps:
      - pair: {with: server, retry_cnt: 2}
      - modify_qp: {path_mig_state: REARM}
      - sleep: 1ms
      - write: {size: 64, remote: server.buf}   # an exchange arms both ends
      - poll
      - query_qp: {path_mig_state: ARMED}
      - write: {size: 64, remote: server.buf}
      - poll: {status: RETRY_EXC_ERR}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
      - modify_qp: {path_mig_state: REARM}
faults:
  - drop: {packet: rc.WRITE, nth: [2, 3, 4]}
expect:
  count: {rc.WRITE: 4}   # the first write, and the second with its two retries
