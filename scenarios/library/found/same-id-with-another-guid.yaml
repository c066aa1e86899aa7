description: Of two REQs with one ID and different GUIDs, the refused one draws its REJ again after the other's REP
rules_only: true
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ, to: server}
      - send_packet: cm.REQ
  server:
    stack: illumos
    steps:
      - accept: {port: 7471}
faults:
  - rewrite: {packet: cm.REQ, from: client, nth: 2, set: {local_guid: 0x4}}
  - duplicate: {packet: cm.REQ, from: client, nth: 2, by: 1us}
  - duplicate: {packet: cm.REQ, from: client, nth: 1, until: cm.REQ}
