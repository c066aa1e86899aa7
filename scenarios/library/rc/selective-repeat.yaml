description: With selective repeat, only the packet that was lost is sent again
network: {recovery: selective_repeat}
traffic:
  - {from: h0, to: h1, size: 32KiB}
faults:
  - drop: {packet: rc.WRITE, nth: 3}
expect:
  count: {rc.WRITE: 9, rc.NAK: 1}
