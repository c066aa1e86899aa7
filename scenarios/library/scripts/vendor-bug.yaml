description: A vendor's bug as a script, in which a server announces one starting PSN and then expects the REQ's
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, retry_count: 1}
      - send
      - poll: {status: RETRY_EXC_ERR}
  server:
    scripted: true
    steps:
      - await_packet: {packet: cm.REQ, as: req}
      - send_packet: {packet: cm.REP, starting_psn: "${req.starting_psn + 100}"}
      - await_packet: cm.RTU
      - repeat:
          times: 2
          steps:
            - await_packet: {packet: rc.SEND, psn: "${req.starting_psn + 100}"}
            - send_packet: {packet: rc.NAK, syndrome: 0x60, psn: "${req.starting_psn}"}
expect:
  count: {rc.SEND: 2, rc.ACK: 0}
