description: A target's crash fails the I/O in flight; once it is back, the host connects anew and finds its data
hosts:
  host:
    steps:
      - nvme_connect: target
      - nvme_write
      - sleep: 1s
      - nvme_read: {expect: HOST_PATH_ERROR}
      - sleep: 20s
      - nvme_connect: target
      - nvme_read
  target:
    nvme_target: {}
faults:
  - crash: {host: target, at: 500ms, for: 10s}
expect:
  packets: [{packet: cm.DREQ, from: host}, {packet: cm.DREP, from: target}, {packet: cm.REQ, qid: 0}]
  count: {cm.RTU: 4}
