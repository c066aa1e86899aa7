description: Two hosts each connect and accept at once, and get two connections
hosts:
  left:
    steps:
      - parallel:
          - [connect: {to: right, port: 7471, name: out}, send: {qp: out, size: 1}, poll: {qp: out}]
          - [accept: {port: 7471, name: in, recv: {count: 1}}, poll: {qp: in, byte_len: 2}]
  right:
    steps:
      - parallel:
          - [connect: {to: left, port: 7471, name: out}, send: {qp: out, size: 2}, poll: {qp: out}]
          - [accept: {port: 7471, name: in, recv: {count: 1}}, poll: {qp: in, byte_len: 1}]
expect:
  packets: [cm.REQ, cm.REQ, cm.REP, cm.REP, cm.RTU, cm.RTU]
  metrics: {connections: 2, bytes_delivered: 3}
