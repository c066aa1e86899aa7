description: Two programs, and a lost REP
hosts:
  server: {steps: [exec: rping -s -C 1]}
  client: {steps: [exec: {command: rping -c -a server -C 1, once_waiting: [server]}]}
faults:
  - drop: {packet: cm.REP, nth: 1}
