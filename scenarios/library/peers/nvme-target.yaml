description: An NVMe target that can face a real host; it reboots during the second large write
params: {downtime: 5s, fetch: rc.READ_REQ}  # on iWARP, rdmap.READ_REQ
hosts:
  host:
    steps:
      - nvme_discover: {to: target, expect: {paths: 1}}
      - nvme_connect: {to: target, queue_size: 16, reconnect_delay: 2s}
      - nvme_write: {size: 64KiB, count: 4, depth: 1}
      - nvme_flush
      - nvme_read: {size: 64KiB, count: 4, depth: 1}
      - nvme_disconnect
  target:
    nvme_target: {namespace_size: 64MiB}
faults:
  # The first two fetch the data of Connect commands.
  - crash: {host: target, after: {packet: "${fetch}", nth: 4}, for: "${downtime}"}
