description: A region from before a device reset cannot be deregistered, and the attempt harms no new one
hosts:
  host:
    steps:
      - mr: {name: old, size: 4KiB}
      - wait: DEVICE_FATAL
      - mr: {name: new, size: 4KiB}
      - dereg_mr: {name: old, expect: EIO}
      - dereg_mr: new
faults:
  - catastrophic: {host: host, at: 1ms}
