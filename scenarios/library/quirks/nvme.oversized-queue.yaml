description: With quirk nvme.oversized-queue, a host that is told to use 1024 entries cannot create its QP
hosts:
  host:
    quirks: [nvme.oversized-queue]
    steps:
      - nvme_connect: {to: target, queue_size: 1024, expect: EINVAL}
  target:
    nvme_target: {}
expect:
  count: {cm.REQ: 1}   # the admin queue's
  violations: [nvme.queue-too-large]
