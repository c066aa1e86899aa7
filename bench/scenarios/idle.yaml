description: Two hosts connect, and stay connected
hosts:
  client: {steps: [connect: {to: server, port: 1}]}
  server: {steps: [accept: {port: 1}]}
