description: A receive with a bad lkey ends with the vendor codes that logs of mlx5 have
defaults: {profile: connectx5}
hosts:
  client:
    steps:
      - pair: server
      - send
      - poll: {status: REM_OP_ERR, vendor_err: 0x89}
  server:
    steps:
      - pair: client
      - recv: {lkey: 0xdead}
      - poll: {status: LOC_PROT_ERR, vendor_err: 0x52}
