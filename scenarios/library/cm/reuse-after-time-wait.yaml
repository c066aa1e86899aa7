description: After TIMEWAIT_EXIT both sides reset their QPs, and connect them again
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, name: own}
      - send: {size: 10KiB}
      - poll
      - disconnect
      - wait: TIMEWAIT_EXIT
      - connect: {to: server, port: 7471, qp: own}
      - send: {size: 20KiB}
      - poll
  server:
    steps:
      - accept: {port: 7471, name: own, recv: {size: 32KiB}}
      - poll: {byte_len: 10KiB}
      - wait: TIMEWAIT_EXIT
      - accept: {port: 7471, qp: own, recv: {size: 32KiB}}
      - poll: {byte_len: 20KiB}
expect:
  packets: [cm.DREP, {packet: cm.REQ, gap: {min: 512ms}}, cm.RTU, rc.SEND]
  metrics: {connections: 2, qps_left: 2}
