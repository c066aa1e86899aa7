description: Unanswered, Linux sends 16 REQs and falls silent; illumos sends 12, far sooner, and then a REJ
hosts:
  linux:
    steps:
      - sleep: 60s
      - connect: {to: server, port: 7471, expect: {event: UNREACHABLE, status: -110}}
  illumos:
    stack: illumos
    steps:
      - connect: {to: server, port: 7471, expect: {event: UNREACHABLE, status: -110}}
  server:
    steps: [crash]
expect:
  packets:
    - {packet: cm.REQ, from: illumos, max_cm_retries: 11, local_comm_id: 1}
    - {packet: cm.REQ, from: illumos, gap: {min: 300ms, max: 2s}}
    - {packet: cm.REJ, from: illumos, reason: 4}
    - {packet: cm.REQ, from: linux, max_cm_retries: 15, remote_response_timeout: 20}
  count: {cm.REQ: 28, cm.REJ: 1}
