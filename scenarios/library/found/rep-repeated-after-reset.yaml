description: A REP that the CM repeats after its adapter's reset answers no later REQ
rules_only: true
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ}
      - send_packet: cm.REQ
  server:
    stack: illumos
    steps:
      - accept: {port: 7471}
faults:
  - rewrite: {packet: cm.REQ, from: client, nth: 2, set: {local_guid: 0x4}}
  - duplicate: {packet: cm.REQ, from: client, nth: 2, by: 1us}
  - delay: {packet: cm.REQ, from: client, nth: 2, by: 4.294967297s}
  - catastrophic: {host: server, at: 1.429us}
