description: A send waits for its receive, in RNR waits that are shorter than its ack timeout
hosts:
  client: {steps: [pair: server, send, poll]}
  server: {steps: [pair: client, sleep: 1ms, recv, poll]}
