description: The IP CM header says version 6, and still leaves the application its 56 bytes
params: {data: "01234567890123456789012345678901234567890123456789012345"}
hosts:
  client:
    ip: "2001:db8::1"
    steps:
      - connect: {to: "2001:db8::2", port: 7471, private_data: "${data}"}
  server:
    ip: "2001:db8::2"
    steps:
      - accept: {port: 7471, expect: {event: ESTABLISHED, private_data: "${data}"}}
expect:
  packets: [{packet: cm.REQ, ip_cm_version: 0, ip_version: 6}, cm.REP, cm.RTU]
