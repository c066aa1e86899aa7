description: An ACK may have the PSN of a read's response from before its sender's crash
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 30}
      - write: {remote: server.buf}
      - read: {remote: server.buf}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
rules_only: true
faults:
  - drop: {packet: rc.WRITE, from: client, nth: 1}
  - rewrite: {packet: rc.READ_REQ, from: client, nth: 1, set: {psn: 0x1e}}
  - crash: {host: client, at: 588ns, for: 1us}
  - crash: {host: server, at: 67.753761ms, for: 1us}
