description: The target never returns; I/O fails at fast_io_fail_tmo, and the host gives up after two attempts
hosts:
  host:
    steps:
      - nvme_connect: {to: target, reconnect_delay: 2s, ctrl_loss_tmo: 4s, fast_io_fail_tmo: 1s}
      - nvme_write: {expect: HOST_PATH_ERROR}
      - sleep: 3min
  target:
    nvme_target: {}
faults:
  - crash: {host: target, after: {packet: rc.SEND, nvme_opcode: 1}}
expect:
  metrics: {nvme_reconnects: 0, nvme_stall_max_ns: {min: 1s, max: 9s}}
