description: A Linux target rejects a bad record format, an admin queue above 32 entries, and a queue it cannot make
hosts:
  host:
    steps:
      - nvme_connect: {to: target, recfmt: 1, expect: INVALID_RECFMT}
      - nvme_connect: {to: target, admin_queue_size: 33, expect: INVALID_HSQSIZE}
      - nvme_connect: {to: target, hrqsize: 65535, expect: NO_RSC}
      - nvme_connect: {to: target, cntlid: 99}   # it does not read this
  target:
    nvme_target: {}
expect:
  packets:
    - {packet: cm.REJ, reason: 28, recfmt: 0, nvme_status: 2}
    - {packet: cm.REJ, reason: 28, nvme_status: 4}
    - {packet: cm.REJ, reason: 28, nvme_status: 6}
  count: {cm.REJ: 3}
