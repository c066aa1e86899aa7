description: The target reboots in the middle of the writes; the host reconnects, and no command fails
params: {downtime: 5s, reconnect_delay: 2s}
hosts:
  host:
    steps:
      - nvme_connect: {to: target, reconnect_delay: "${reconnect_delay}"}
      - nvme_write: {size: 16KiB, count: 8, depth: 2}
      - nvme_flush
      - nvme_read: {size: 128KiB}
      - nvme_disconnect
  target:
    nvme_target: {latency: 100us}
faults:
  - crash: {host: target, after: {packet: rc.READ_REQ, nth: 5}, for: "${downtime}"}
expect:
  metrics: {nvme_reconnects: 1, bytes_delivered: 262144}
