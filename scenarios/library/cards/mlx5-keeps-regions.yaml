description: On mlx5 a Send cannot invalidate an ordinary region, and both ends fail
defaults: {profile: connectx5}
hosts:
  client:
    steps:
      - pair: server
      - send: {invalidate: server.buf}
      - poll: {status: REM_ACCESS_ERR}
  server:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: client
      - recv
      - poll: {status: LOC_ACCESS_ERR}
