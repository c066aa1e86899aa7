description: An RNR NAK for a PSN that has not been sent yet asks for no wait
hosts:
  client:
    steps:
      - pair: {with: server}
      - write: {remote: server.buf}
      - poll
      - write: {remote: server.buf}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: {with: client}
rules_only: true
faults:
  - rewrite: {packet: rc.ACK, from: server, nth: 1, set: {syndrome: 0x3f}}
  - rewrite: {packet: rc.ACK, from: server, nth: 1, set: {psn: 0x5374af}}
  - duplicate: {packet: rc.WRITE, from: client, nth: 1, by: 1us}
