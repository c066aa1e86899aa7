description: A second connection finds its path in the cache, and a third asks again because the port has been down
network: {transport: ib, subnet_administrator: admin}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - connect: {to: server, port: 7471}
      - wait: PORT_ACTIVE
      - connect: {to: server, port: 7471}
  server:
    steps: [repeat: {times: 3, steps: [accept: {port: 7471}]}]
  admin: {}
faults:
  - link_down: {host: client, port: 1, at: 1s, for: 1s}
expect:
  packets: [sa.PATH_GET, cm.REQ, cm.REQ, sa.PATH_GET, cm.REQ]
  count: {sa.PATH_GET: 2}
