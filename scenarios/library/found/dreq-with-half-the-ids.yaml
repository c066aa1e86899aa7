description: A DREQ with only one of a connection's IDs ends nothing, so the next REP is still a repeat
hosts:
  host:
    steps:
      - nvme_connect: target
  target: {nvme_target: {}}
rules_only: true
faults:
  - rewrite: {packet: cm.REP, from: target, nth: 1, set: {local_comm_id: 0xb91044b1}}
  - link_down: {host: host, at: 26.073us, for: 17.179869602s}
  - drop: {packet: cm.DREQ, from: host, nth: 4}
  - rewrite: {packet: cm.REQ, from: host, nth: 8, set: {transaction_id: 0x22989dcb1}}
