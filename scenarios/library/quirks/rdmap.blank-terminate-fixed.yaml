description: A Terminate names the error and copies the request, so the right read gets the blame
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - read: {size: 1KiB, rkey: 0x1234}
      - poll: {status: REM_ACCESS_ERR}
  server:
    steps:
      - accept: {port: 7471}
expect:
  packets: [{packet: rdmap.TERMINATE, layer: 0, error_type: 1, has_ddp_header: true, has_rdma_header: true}]
