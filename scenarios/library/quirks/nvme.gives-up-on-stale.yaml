description: With quirk nvme.gives-up-on-stale, a host that lost power does not get its controller back
hosts:
  host:
    quirks: [nvme.gives-up-on-stale]
    steps:
      - nvme_connect: target
      - nvme_write
      - reboot: 1s
      - nvme_connect: {to: target, expect: {event: REJECTED, status: 10}}
  target:
    nvme_target: {}
expect:
  packets: [{packet: cm.REJ, reason: 10}, {packet: cm.DREQ, from: target}]
  count: {cm.REQ: 3}   # two queues, and the one attempt
  violations: [nvme.stale-not-retried]
