description: An unknown subsystem fails the Connect, and I/O past the namespace's end fails without harming the queue
hosts:
  host:
    steps:
      - nvme_connect: {to: target, nqn: "nqn.2025-01.org.example:other", expect: CONNECT_INVALID_PARAM}
      - nvme_connect: target
      - nvme_write: {offset: 1MiB, expect: LBA_RANGE}
      - nvme_write: {offset: 1020KiB}
      - nvme_read: {offset: 1020KiB}
  target:
    nvme_target: {namespace_size: 1MiB}
expect:
  packets:
    # Bit 16 says that the bad field is in the data, where the subsystem's name is at byte 256.
    - {packet: rc.SEND, from: target, nvme_status: 0x182, do_not_retry: true, result: 0x10100}
    - {packet: rc.SEND, from: target, nvme_status: 0x80}
