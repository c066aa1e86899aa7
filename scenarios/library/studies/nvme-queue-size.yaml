description: Study - 4 KiB reads from storage that takes 80 us, through an NVMe queue of 128 or 256 entries
params: {queue_size: 128, depth: 256}
network: {topology: star}
defaults: {profile: connectx5}
hosts:
  target:
    nvme_target: {max_queue_size: 256, latency: 80us}
traffic:
  - {pattern: nvme, to: target, op: read, size: 4KiB, count: 5000, depth: "${depth}", queue_size: "${queue_size}"}
