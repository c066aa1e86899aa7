description: An NVMe host connects its two queues, writes, reads the data back, and disconnects
hosts:
  host:
    steps:
      - nvme_connect: {to: target, expect: {queue_size: 128, io_queues: 1}}
      - nvme_write: {size: 8KiB}
      - nvme_read: {size: 8KiB}
      - nvme_disconnect
  target:
    nvme_target: {check_cntlid: true}
expect:
  packets:
    - {packet: cm.REQ, port: 4420, qid: 0, hrqsize: 32, hsqsize: 31, cntlid: 0, initiator_depth: 0}
    - {packet: cm.REP, crqsize: 32, responder_resources: 0}
    - {packet: rc.SEND, from: host, nvme_opcode: 0x7f, qid: 0, sqsize: 31, kato: 5000}   # Connect
    - {packet: rc.SEND, from: target, nvme_status: 0, result: 1}   # the controller ID
    - {packet: rc.SEND, from: host, property: 0x00}   # CAP
    - {packet: rc.SEND, from: host, property: 0x14}   # CC
    - {packet: rc.SEND, from: host, property: 0x1c}   # CSTS
    - {packet: rc.SEND, from: host, nvme_opcode: 0x06}   # Identify
    - {packet: cm.REQ, qid: 1, hrqsize: 128, hsqsize: 127, cntlid: 1}
    - {packet: cm.REP, crqsize: 128}
    - {packet: rc.SEND, from: host, nvme_opcode: 0x01, nlb: 15}   # 16 blocks of 512 bytes
    - {packet: rc.SEND, from: host, nvme_opcode: 0x02, nlb: 15}
  count: {cm.DREQ: 2, cm.DREP: 2}
  metrics: {cm_ids_left: 0, qps_left: 0}
