description: A disconnect shuts the controller down, ends every queue, and leaves nothing at either end
hosts:
  host:
    steps:
      - nvme_connect: {to: target, io_queues: 2, name: disk}
      - nvme_disconnect
      - nvme_read: {controller: disk, expect: HOST_PATH_ERROR}
  target:
    nvme_target: {}
expect:
  packets:
    - {packet: cm.REQ, qid: 2}
    - {packet: rc.SEND, from: host, property: 0x14}   # CC, with SHN
    - {packet: rc.SEND, from: host, property: 0x1c}   # CSTS
    - {packet: cm.DREQ, from: host}
    - {packet: cm.DREQ, from: host}
    - {packet: cm.DREQ, from: host}
  metrics: {cm_ids_left: 0, qps_left: 0}
