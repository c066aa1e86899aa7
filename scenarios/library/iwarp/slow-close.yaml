description: A disconnect waits for a read for as long as its data keeps coming
network: {transport: iwarp, rate: 1Mbps}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - read: {size: 8MiB, remote: server.buf}
      - disconnect
      - poll: {status: SUCCESS}
  server:
    steps:
      - mr: {name: buf, size: 8MiB}
      - accept: {port: 7471}
expect:
  metrics: {sim_time_ns: {min: 67e9}}   # 8 MiB at 1 Mb/s
