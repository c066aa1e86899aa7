description: Both ends of rping, either of which can face the real one
params: {rounds: 3, port: 7174}
hosts:
  client:
    steps:
      - mr: {name: source, size: 64, data: "rping takes a string that ends in a zero"}
      - connect: {to: server, port: "${port}", initiator_depth: 1, responder_resources: 1}
      - sleep: 100ms   # rping's server takes a message that comes before its ESTABLISHED for an error
      - repeat:
          times: "${rounds}"
          steps:
            - mr: {name: sink, size: 64}
            - recv: {size: 16, count: 2}
            - send: {advertise: source}
            - poll: {count: 2}
            - send: {advertise: sink}
            - poll: {count: 2}
            - check_mr: {name: sink, equals: source}
            - dereg_mr: sink
      - disconnect
  server:
    steps:
      - mr: {name: echo, size: 64KiB}
      - accept: {port: "${port}", initiator_depth: 1, responder_resources: 1, recv: {size: 16}}
      - repeat:
          times: "${rounds}"
          steps:
            - poll: {queue: recv, byte_len: 16}
            - read: {advertised: true, local: echo}
            - poll: {queue: send}
            - recv: {size: 16, count: 2}
            - send: {size: 16}
            - poll: {queue: recv, byte_len: 16}
            - write: {advertised: true, local: echo}
            - send: {size: 16}
            - poll: {queue: send, count: 3}
      - wait: DISCONNECTED
