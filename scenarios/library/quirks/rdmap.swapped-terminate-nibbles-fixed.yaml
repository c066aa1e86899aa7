description: A Send with no receive gets a Terminate of layer 1, type 2, code 2
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - send: {size: 64}
      - wait: DISCONNECTED
  server:
    steps:
      - accept: {port: 7471}
      - wait: QP_REQ_ERR
expect:
  packets: [{packet: rdmap.TERMINATE, layer: 1, error_type: 2, error_code: 2, has_ddp_header: true}]
