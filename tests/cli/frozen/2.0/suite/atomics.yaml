description: Atomics' results and immediate data, which format 2 records, after a path query
network: {transport: ib, subnet_administrator: admin}
hosts:
  client:
    steps:
      - connect: {to: server, service_id: 0x2000}
      - fetch_add: {remote: server.buf, add: 5}
      - fetch_add: {remote: server.buf, add: 7}
      - send: {imm: 0x1234}
      - poll: {count: 3}
      - disconnect: {private_data: bye}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - accept: {service_id: 0x2000}
      - recv
      - poll
      - wait: DISCONNECTED
  admin: {}
