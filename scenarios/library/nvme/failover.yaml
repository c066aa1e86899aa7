description: Two targets share a subsystem; when one loses its link, the writes go on through the other
hosts:
  host:
    steps:
      - nvme_discover: {to: first, expect: {paths: 2}}
      - nvme_connect: {to: [first, second], reconnect_delay: 10s}
      - nvme_write: {count: 8, depth: 2}
      - nvme_read: {size: 32KiB}
  first:
    nvme_target: {}
  second:
    nvme_target: {shares_subsystem_with: first}
faults:
  - link_down: {host: first, after: {packet: rc.SEND, nvme_opcode: 1, nth: 4}, for: 1min}
expect:
  metrics: {nvme_failovers: 1, bytes_delivered: 65536}
