description: A server registers a service, and writes it again when its port comes back and when the administrator does
network: {transport: ib, subnet_administrator: admin}
hosts:
  client:
    steps:
      - sleep: 1ms
      - find_service: {name: storage, data: lun0}
      - find_service: {name: printing, expect: NO_RECORDS}
      - sleep: 5s
      - find_service: {service_id: 0x2000, host: server}
      - connect: {to: server, service_id: 0x2000}
  server:
    steps:
      - register_service: {service_id: 0x2000, name: storage, data: lun0}
      - accept: {service_id: 0x2000}
  admin: {}
faults:
  - link_down: {host: server, port: 1, at: 1s, for: 1s}
  - crash: {host: admin, at: 3s, for: 1s}
expect:
  packets:
    - {packet: sa.SERVICE_SET, service_name: storage}
    - {packet: sa.SERVICE_SET, gap: {min: 1999ms, max: 2001ms}}
    - {packet: sa.SERVICE_SET, gap: {min: 1999ms, max: 2001ms}}
    - sa.SERVICE_GET
    - {packet: sa.SERVICE_RESP, mad_status: 0, service_data: lun0}
  count: {sa.SERVICE_SET: 3}
