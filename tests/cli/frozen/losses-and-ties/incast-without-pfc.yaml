description: Without PFC an incast overflows a small buffer, and go-back-N repairs it
network:
  topology: {star: {hosts: 5}}
  buffer: 256KiB
  pfc: false
traffic:
  - {pattern: incast, to: h0, size: 256KiB, qp: {timeout: 8}}
expect:
  metrics:
    bytes_delivered: 1048576
    drops: {min: 1}
    retransmits: {min: 1}
    pfc_pauses: 0
    qp_errors: 0
