description: Linux asks the subnet administrator for a path again after a tenth of its timeout, if the answer is lost
network: {transport: ib, subnet_administrator: admin}
hosts:
  client: {steps: [connect: {to: server, port: 7471}]}
  server: {steps: [accept: {port: 7471}]}
  admin: {}
faults:
  - drop: {packet: sa.PATH_RESP, nth: 1}
expect:
  packets:
    - {packet: sa.PATH_GET, to: admin, service_id: 0x1061d2f}
    - {packet: sa.PATH_GET, gap: 200ms}
    - {packet: sa.PATH_RESP, packet_lifetime: 18}
    - cm.REQ
