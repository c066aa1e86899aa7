description: A receive with a bad L_Key is a remote operational error to the sender
hosts:
  client:
    steps:
      - pair: server
      - send
      - poll: {status: REM_OP_ERR}
  server:
    steps:
      - pair: client
      - recv: {lkey: 0xbad}
      - poll: {status: LOC_PROT_ERR}
expect:
  packets: [{packet: rc.NAK, syndrome: 0x63}]
