description: A peer that is slow to load an alternate path answers the repeated LAP with an MRA
network: {transport: ib}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - load_alt_path
  server:
    cm: {alt_path_delay: 30s}
    steps:
      - accept: {port: 7471}
expect:
  packets: [cm.LAP, cm.LAP, {packet: cm.MRA, from: server, answered: 2}, {packet: cm.APR, status: 0}]
  count: {cm.LAP: 2, cm.MRA: 1}
