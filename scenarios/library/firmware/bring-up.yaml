description: The commands that bring up a device, register memory and take a QP to RTS and back
hosts:
  client:
    steps:
      - mr: {name: buf, size: 4KiB}
      - pair: server
      - modify_qp: {state: ERR}
      - modify_qp: {state: RESET}
      - dereg_mr: buf
  server:
    steps:
      - pair: client
expect:
  firmware:
    client: [QUERY_FW, QUERY_DEV_CAP, INIT_HCA, SW2HW_EQ, MAP_EQ, CONF_SPECIAL_QP, INIT_PORT,
             WRITE_MTT, SW2HW_MPT, SW2HW_CQ, RST2INIT_QP, INIT2RTR_QP, RTR2RTS_QP,
             TOERR_QP, TORST_QP, HW2SW_MPT]
