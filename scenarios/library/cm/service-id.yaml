description: Raw service IDs, as IPoIB's and SRP's, have all 92 bytes of a REQ's private data and no IP CM header
network: {transport: ib}
params:
  full: "01234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901"
hosts:
  client:
    steps:
      - connect: {to: server, service_id: 0x1000000000000404, private_data: "${full}"}
      - connect: {to: server, service_id: 0x10000000000004ff, expect: {event: REJECTED, status: 28}}
      - connect: {to: server, service_id: 0x1000000000000500, expect: {event: REJECTED, status: 8}}
      - connect: {to: server, port: 0x404, expect: {event: REJECTED, status: 8}}
      - sidr_query: {to: server, service_id: 0x2000, private_data: who, expect: {private_data: me}}
  server:
    steps:
      - listen: {service_id: 0x1000000000000400, last_service_id: 0x10000000000004ff}
      - sidr_listen: {service_id: 0x2000, private_data: me}
      - accept: {service_id: 0x1000000000000404, expect: {private_data: "${full}"}}
      - reject: {service_id: 0x10000000000004ff}
expect:
  packets:
    - {packet: cm.REQ, service_id: 0x1000000000000404, private_data: "${full}"}
    - cm.RTU
    - {packet: cm.SIDR_REQ, service_id: 0x2000, private_data: who}
