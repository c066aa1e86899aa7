description: A request to migrate that does not come by the alternate path is dropped and reported
network: {transport: ib}
hosts:
  client:
    steps:
      - pair: {with: server, alt_port_num: 2, path_mig_state: REARM}
      - write: {remote: server.buf}   # an exchange arms both ends
      - poll
      - write: {remote: server.buf}
      - poll
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: {with: client, alt_port_num: 2, path_mig_state: REARM}
      - wait: PATH_MIG_ERR
      - query_qp: {path_mig_state: ARMED, port_num: 1}
faults:
  - rewrite: {packet: rc.WRITE, nth: 2, set: {mig_req: true}}
expect:
  metrics: {discards: 1, retransmits: 1}
