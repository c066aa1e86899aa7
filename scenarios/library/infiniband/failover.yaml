description: When its link dies, an armed QP uses up its retries and carries on over the other port
network: {transport: ib}
hosts:
  client:
    steps:
      - pair: {with: server, timeout: 8, retry_cnt: 2, alt_port_num: 2, path_mig_state: REARM}
      - write: {remote: server.buf}   # an exchange arms both ends
      - poll
      - wait: PORT_ERR
      - write: {remote: server.buf}
      - wait: PATH_MIG
      - poll: {status: SUCCESS}
      - query_qp: {state: RTS, path_mig_state: MIGRATED, port_num: 2}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: {with: client, alt_port_num: 2, path_mig_state: REARM}
      - wait: PATH_MIG
faults:
  - link_down: {host: client, port: 1, at: 1ms}
expect:
  metrics: {retransmits: 3, qp_errors: 0}   # two on the old path, one on the new
