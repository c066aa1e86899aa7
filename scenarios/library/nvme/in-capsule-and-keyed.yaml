description: A write of one page travels in its capsule; a longer one is fetched by key, and a read is written by key
hosts:
  host:
    steps:
      - nvme_connect: target
      - nvme_write: {size: 4096}
      - nvme_write: {size: 4608, offset: 4096}
      - nvme_read: {size: 8704}
  target:
    nvme_target: {inline_data_size: 4KiB}
expect:
  packets:
    - {packet: rc.SEND, from: host, nvme_opcode: 0x01, sgl_type: 0x01, sgl_length: 4096, part: first}
    - {packet: rc.SEND, from: host, part: last, size: 64}   # the command took 64 bytes of the first
    - {packet: rc.SEND, from: target, opcode: 0x04}
    - {packet: rc.SEND, from: host, nvme_opcode: 0x01, sgl_type: 0x4f, sgl_length: 4608, slba: 8, size: 64}
    - {packet: rc.READ_REQ, from: target, dma_length: 4608}
    - {packet: rc.SEND, from: target, opcode: 0x17}   # with invalidate
    - {packet: rc.SEND, from: host, nvme_opcode: 0x02, sgl_type: 0x4f}
    - {packet: rc.WRITE, from: target, dma_length: 8704}
    - {packet: rc.SEND, from: target, opcode: 0x17}
  count: {rc.READ_REQ: 2}   # the other fetches the admin Connect's data
