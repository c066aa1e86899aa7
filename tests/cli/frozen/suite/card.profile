description: A card
timing: {posting: 200ns, doorbell: 500ns, pcie_rate: 90Gbps}
limits: {queue_size: 32768}
