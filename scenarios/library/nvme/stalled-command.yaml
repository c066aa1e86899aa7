description: The target sits on one write; after 30 s the host resets the controller, and sends the write again
hosts:
  host:
    steps:
      - nvme_connect: {to: target, keep_alive: 20s, reconnect_delay: 1s}
      - nvme_write: {count: 4}
      - nvme_read: {size: 16KiB}
  target:
    nvme_target: {}
faults:
  - nvme_stall: {host: target, nth: 2}
expect:
  metrics: {nvme_reconnects: 1, latency_max_ns: {min: 31s, max: 31.1s}}
