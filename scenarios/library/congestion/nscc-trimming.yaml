description: Without PFC, a full queue trims packets, and NSCC's senders resend each of them once
network: {topology: {star: {hosts: 9}}, congestion: nscc, switch: {trimming: true}}
traffic:
  - {pattern: incast, to: h0, size: 500KB}
expect:
  metrics: {trims: {min: 1}, drops: 0, fct_max_ns: {max: 360us}}   # 4 MB take 328 us
