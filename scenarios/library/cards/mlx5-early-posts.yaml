description: libmlx5 refuses a send with ENOMEM until the QP has been in RTS, and a receive in RESET with EINVAL
defaults: {profile: connectx5}
hosts:
  host:
    steps:
      - qp
      - recv: {expect: EINVAL}
      - modify_qp: {state: INIT}
      - send: {expect: ENOMEM}
      - modify_qp: {state: ERR}
      - send: {expect: ENOMEM}   # the ideal card would flush it
