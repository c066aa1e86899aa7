description: A REQ names an alternate path, and traffic survives the loss of the primary
network: {transport: ib}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, alt_path: true, timeout: 8, retry_count: 2}
      - write: {remote: server.buf}   # an exchange arms both ends
      - poll
      - wait: PORT_ERR
      - write: {remote: server.buf}
      - poll: {status: SUCCESS}
      - query_qp: {path_mig_state: MIGRATED, port_num: 2}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - accept: {port: 7471}
      - wait: PATH_MIG
faults:
  - link_down: {host: client, port: 1, at: 1ms}
expect:
  packets: [{packet: cm.REQ, alternate_local_lid: {min: 1}}, {packet: cm.REP, failover: 0}]
  count: {cm.LAP: 0}
  metrics: {retransmits: 3, qp_errors: 0}   # two on the old path, one on the new
