description: A lost RTU, a write whose ACK is lost, and a read with a wrong key
params: {size: 8KiB}
hosts:
  server:
    steps:
      - mr: {name: buf, size: 1MiB}
      - accept: {port: 7471, private_data: hello, recv: {count: 1, size: 64}}
      - poll: {opcode: RECV, imm: 7}
  client:
    steps:
      - connect: {to: server, port: 7471}
      - sleep: 10s
      - send: {size: 16, imm: 7}
      - write: {size: "${size}", remote: server.buf}
      - fetch_add: {remote: server.buf, offset: 64KiB, add: 1}
      - poll: {count: 3}
      - read: {size: 8, remote: server.buf, rkey: 0x1234}
      - poll: {status: REM_ACCESS_ERR}
faults:
  - drop: {packet: cm.RTU, nth: 1}
  - drop: {packet: rc.ACK, nth: 1}
expect:
  packets: [cm.RTU, cm.REP, cm.RTU, {packet: rc.NAK, syndrome: 0x62}]
  metrics: {drops: 2}
