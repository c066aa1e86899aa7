description: Two clients come far enough apart for a backlog of one
hosts:
  first: {steps: [connect: {to: server, port: 1}]}
  second: {steps: [sleep: 2s, connect: {to: server, port: 1}]}
  server: {steps: [listen: {port: 1, backlog: 1}, sleep: 1s, accept: {port: 1}, accept: {port: 1}]}
