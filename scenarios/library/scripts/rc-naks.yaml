description: A scripted responder's NAKs make the requester send again at once, wait, and at last fail
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - send
      - poll: {status: REM_OP_ERR}
  server:
    scripted: true
    steps:
      - await_packet: cm.REQ
      - send_packet: cm.REP
      - await_packet: {packet: rc.SEND, as: first}
      - send_packet: {packet: rc.NAK, syndrome: 0x60}
      - await_packet: {packet: rc.SEND, psn: "${first.psn}", within: 10us}
      - send_packet: {packet: rc.RNR_NAK, syndrome: 0x2e}   # 1.28 ms
      - await_packet: {packet: rc.SEND, psn: "${first.psn}", within: {min: 1280us, max: 1290us}}
      - send_packet: {packet: rc.NAK, syndrome: 0x63}
      - await_packet: {absent: true, within: 10s}
expect:
  count: {rc.SEND: 3}
