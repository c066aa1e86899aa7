description: An APR refuses the current path, a wrong QPN, a wrong LID, or any path at all; the connection stays up
network: {transport: ib}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - load_alt_path: {local_port: 1, remote_port: 1, expect: IS_CURRENT}
      - load_alt_path: {expect: INVALID_QPN_EECN}
      - load_alt_path: {expect: INVALID_LID}
      - load_alt_path: {expect: REJECT}
      - query_qp: {state: RTS, path_mig_state: MIGRATED}
  server:
    cm: {accept_alt_paths: false}
    steps:
      - accept: {port: 7471}
faults:
  - rewrite: {packet: cm.LAP, nth: 2, set: {remote_qpn: 0x999}}
  - rewrite: {packet: cm.LAP, nth: 3, set: {alternate_remote_lid: 999}}
expect:
  packets:
    - {packet: cm.APR, status: 5}
    - {packet: cm.APR, status: 6}
    - {packet: cm.APR, status: 7}
    - {packet: cm.APR, status: 3}
