description: LAP and APR load an alternate path, and after a failover load the repaired one for the way back
network: {transport: ib}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, timeout: 8, retry_count: 2}
      - load_alt_path
      - write: {remote: server.buf}   # an exchange arms both ends
      - poll
      - wait: PORT_ERR
      - write: {remote: server.buf}
      - poll: {status: SUCCESS}
      - query_qp: {path_mig_state: MIGRATED, port_num: 2}
      - wait: PORT_ACTIVE
      - load_alt_path
      - query_qp: {port_num: 2, alt_port_num: 1}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - accept: {port: 7471}
      - wait: PATH_MIG
faults:
  - link_down: {host: client, port: 1, at: 1ms, for: 1s}
expect:
  packets: [cm.LAP, {packet: cm.APR, status: 0}, cm.LAP, {packet: cm.APR, status: 0}]
  firmware: {client: [RTR2RTS_QP, RTS2RTS_QP, RTS2RTS_QP], server: [RTR2RTS_QP, RTS2RTS_QP, RTS2RTS_QP]}
  metrics: {qp_errors: 0}
