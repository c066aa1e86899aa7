description: A message is cut at the path MTU, and its last packet is padded to four bytes
network: {path_mtu: 1024}
hosts:
  client:
    steps:
      - pair: server
      - send: {size: 2049}
      - send: {size: 2}
      - send: {size: 1023}
      - poll: {count: 3}
  server:
    steps:
      - pair: client
      - recv: {count: 3}
      - poll: {byte_len: 2049}
      - poll: {byte_len: 2}
      - poll: {byte_len: 1023}
expect:
  packets:
    - {packet: rc.SEND, part: first, size: 1024, pad: 0}
    - {packet: rc.SEND, part: middle, size: 1024, pad: 0}
    - {packet: rc.SEND, part: last, size: 1, pad: 3}
    - {packet: rc.SEND, part: only, size: 2, pad: 2}
    - {packet: rc.SEND, part: only, size: 1023, pad: 1}
  count: {rc.SEND: 5}
