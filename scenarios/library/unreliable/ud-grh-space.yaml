description: A datagram's receive needs 40 bytes for the GRH, even when the packet has none
network: {transport: ib}
hosts:
  client:
    steps:
      - qp: {type: ud}
      - pair: server
      - send: {size: 100, count: 2}
      - poll: {count: 2}
  server:
    steps:
      - qp: {type: ud}
      - pair: client
      - recv: {size: 140}
      - recv: {size: 139}
      - poll: {byte_len: 140, grh: false}
      - poll: {status: LOC_LEN_ERR}
