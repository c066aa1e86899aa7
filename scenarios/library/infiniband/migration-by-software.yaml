description: Software moves an armed QP to its alternate path, and the peer follows on seeing MigReq
network: {transport: ib}
hosts:
  client:
    steps:
      - pair: {with: server, alt_port_num: 2, path_mig_state: REARM}
      - write: {remote: server.buf}   # an exchange arms both ends
      - poll
      - query_qp: {path_mig_state: ARMED, port_num: 1}
      - modify_qp: {path_mig_state: MIGRATED}
      - write: {remote: server.buf}
      - poll
      - query_qp: {path_mig_state: MIGRATED, port_num: 2}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: {with: client, alt_port_num: 2, path_mig_state: REARM}
      - wait: PATH_MIG
      - query_qp: {path_mig_state: MIGRATED, port_num: 2}
expect:
  packets: [{packet: rc.WRITE, mig_req: false}, {packet: rc.WRITE, mig_req: true}]
  metrics: {retransmits: 0}
