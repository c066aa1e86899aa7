description: A scripted client connects, sends and disconnects, and checks each answer's fields and timing
hosts:
  client:
    scripted: true
    steps:
      - send_packet: {packet: cm.REQ, port: 7471, initiator_depth: 4, private_data: hello, as: req}
      - await_packet: {packet: cm.REP, remote_comm_id: "${req.local_comm_id}", responder_resources: 4, as: rep}
      - await_packet: {packet: cm.REP, within: {min: 4095ms, max: 4097ms}}   # with no RTU, it comes again
      - send_packet: cm.RTU
      - send_packet: {packet: rc.SEND, dest_qp: "${rep.local_qpn}", psn: "${rep.starting_psn}", size: 100}
      - await_packet: {packet: rc.ACK, psn: "${rep.starting_psn}", msn: 1, within: 10us}
      - send_packet: {packet: cm.DREQ, as: dreq}
      - await_packet: {packet: cm.DREP, transaction_id: "${dreq.transaction_id}", next: true}
  server:
    steps:
      - accept: {port: 7471, recv: {count: 1}, expect: {event: ESTABLISHED, private_data: hello}}
      - poll: {opcode: RECV, byte_len: 100}
      - wait: DISCONNECTED
expect:
  count: {cm.REP: 2, cm.DREP: 1}
