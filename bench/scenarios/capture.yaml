description: Four hosts write to each other, for a capture of about a million packets
params: {transport: roce, size: 64KiB, count: 3850}
network: {transport: "${transport}", topology: {star: {hosts: 4}}, path_mtu: 1024}
traffic:
  - {pattern: permutation, shift: 1, op: write, size: "${size}", count: "${count}", depth: 16}
