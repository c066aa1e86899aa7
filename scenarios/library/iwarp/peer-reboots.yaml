description: A rebooted peer answers data for its old connection with a reset
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - sleep: 2s
      - send: {size: 64}
      - poll: {status: WR_FLUSH_ERR}
      - wait: {event: DISCONNECTED, status: -104}
  server:
    steps:
      - accept: {port: 7471}
      - sleep: 1ms
      - reboot: 1s
expect:
  packets: [rdmap.SEND, {packet: tcp.RST, from: server}]
