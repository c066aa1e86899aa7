description: A revision 1 responder closes on an enhanced Request, and the initiator tries a plain one
network: {transport: iwarp}
hosts:
  client:
    mpa: {fall_back: true}
    steps:
      - connect: {to: server, port: 7471}
      - send: {size: 64}
      - poll
  server:
    mpa: {revision: 1}
    steps:
      - accept: {port: 7471, recv: {count: 1, size: 4KiB}}
      - poll
expect:
  packets:
    - {packet: mpa.REQ, revision: 2, enhanced: true}
    - {packet: tcp.FIN, from: server}
    - {packet: mpa.REQ, revision: 1, enhanced: false}
    - {packet: mpa.REP, revision: 1}
