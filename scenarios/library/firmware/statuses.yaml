description: Raw commands earn each status that the firmware gives of its own accord
hosts:
  host:
    steps:
      - qp
      - fw: {command: 0x7ff, expect: BAD_OP}
      - fw: {command: INIT_PORT, input_modifier: 3, expect: BAD_PARAM}            # there are two ports
      - fw: {command: INIT_HCA, expect: BAD_SYS_STATE}                            # already running
      - fw: {command: QUERY_CQ, input_modifier: 0, expect: BAD_RESOURCE}          # reserved
      - fw: {command: QUERY_QP, input_modifier: 0xffffff, expect: BAD_INDEX}
      - fw: {command: SW2HW_CQ, expect: BAD_RES_STATE}                            # the device has it already
      - fw: {command: RTR2RTS_QP, expect: BAD_QP_STATE}                           # the QP is in RESET
      - fw: {command: RST2INIT_QP, input: 1, expect: BAD_SEG_PARAM}               # a misaligned mailbox
      - fw: {command: RST2INIT_QP}
      - fw: {command: INIT2RTR_QP, context: {rra_max: 5}, expect: EXCEED_LIM}     # 32 reads; 16 is the most
      - fw: {command: HW2SW_CQ, expect: RESOURCE_BUSY}                            # the QP uses it
      - query_qp: {state: INIT}
