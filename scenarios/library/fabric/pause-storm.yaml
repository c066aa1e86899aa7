description: A host never stops pausing its switch, and the PFC watchdog frees a flow that was stuck behind it
params: {watchdog: 100us}
network:
  topology: {star: {hosts: 3}}
  switch: {pfc_watchdog: "${watchdog}", xoff: 50KB}
hosts:
  h0:
    scripted: true
    steps:
      - repeat: {times: 10, steps: [send_packet: pfc, sleep: 200us]}
  h1:
    steps:
      - pair: {with: h0, retry_cnt: 0, timeout: 10}
      - send: {size: 1MB}
      - poll: {status: RETRY_EXC_ERR}
traffic:
  - {from: h1, to: h2, size: 1MB}
expect:
  metrics: {pfc_storms: 1, fct_max_ns: {max: 300us}}
