description: A SIDR query ends in UNREACHABLE with status 1 for no service, 2 for a refusal and 4 for a redirect
hosts:
  client:
    steps:
      - sidr_query: {to: front, port: 1, expect: {event: UNREACHABLE, status: 1}}
      - sidr_query: {to: front, port: 2, expect: {event: UNREACHABLE, status: 2, private_data: busy}}
      - sidr_query: {to: front, port: 3, expect: {event: UNREACHABLE, status: 4}}
      - sidr_query: {to: front, port: 3, follow_redirects: true}
  front:
    steps:
      - sidr_listen: {port: 2, reject: true, private_data: busy}
      - sidr_listen: {port: 3, redirect: server}
  server:
    steps:
      - sidr_listen: 3
expect:
  packets: [{packet: cm.SIDR_REP, status: 4, info_length: 72}, {packet: cm.SIDR_REP, from: server, status: 0}]
  count: {cm.SIDR_REQ: 5}
