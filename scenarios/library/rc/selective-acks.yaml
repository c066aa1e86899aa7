description: Selective ACKs report what has come beyond a gap, and only the missing packets are sent again
network: {recovery: sack}
traffic:
  - {from: h0, to: h1, size: 40KiB}
  - {from: h0, to: h1, size: 40KiB, op: read}
faults:
  - drop: {packet: rc.WRITE, nth: [2, 5]}
  - drop: {packet: rc.READ_RESP, nth: 3}
expect:
  count: {rc.NAK: 0, rc.WRITE: 12, rc.READ_REQ: 2, rc.READ_RESP: 11}
