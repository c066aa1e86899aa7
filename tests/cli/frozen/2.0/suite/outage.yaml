description: An NVMe host rides out a reboot
hosts:
  target: {nvme_target: {}}
  host:
    steps:
      - nvme_connect: {to: target, io_queues: 1, reconnect_delay: 2s}
      - nvme_write: {size: 64KiB, count: 3, depth: 1}
      - nvme_flush
faults:
  - crash: {host: target, after: {packet: rc.READ_REQ, nth: 3}, for: 5s}
expect:
  metrics: {nvme_reconnects: 1}
