description: An ordinary connection, with a send, a read and a write, in which no fault is planted
params: {transport: roce}
network: {transport: "${transport}"}
hosts:
  server:
    steps:
      - mr: {name: buf, size: 64KiB, fill: pattern}
      - accept: {port: 1, recv: {size: 64}}
      - poll
      - wait: DISCONNECTED
  client:
    steps:
      - connect: {to: server, port: 1}
      - send: {size: 64}
      - read: {size: 12KiB, remote: server.buf}
      - write: {size: 24KiB, remote: server.buf, offset: 16KiB}
      - poll: {count: 3}
      - disconnect
