description: With quirk rdmap.swapped-terminate-nibbles, a missing receive reads as an error of layer 2
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - send: {size: 64}
      - wait: DISCONNECTED
  server:
    quirks: [rdmap.swapped-terminate-nibbles]
    steps:
      - accept: {port: 7471}
      - wait: QP_REQ_ERR
expect:
  packets: [{packet: rdmap.TERMINATE, layer: 2, error_type: 1, error_code: 2, has_ddp_header: false}]
  violations: [rdmap.malformed-terminate]
