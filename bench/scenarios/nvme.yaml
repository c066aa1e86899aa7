description: An NVMe host connects, writes and reads
hosts:
  host: {steps: [nvme_connect: target, nvme_write, nvme_read]}
  target: {nvme_target: {}}
