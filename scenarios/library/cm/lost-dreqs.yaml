description: When no DREQ is answered the disconnect still ends, with a timeout as its status
hosts:
  client:
    cm: {max_retries: 2}
    steps:
      - connect: {to: server, port: 7471}
      - sleep: 1ms
      - disconnect: {expect: {event: DISCONNECTED, status: -110}}
      - wait: TIMEWAIT_EXIT
  server:
    steps:
      - accept: {port: 7471}
      - crash
expect:
  count: {cm.DREQ: 3, cm.DREP: 0}
