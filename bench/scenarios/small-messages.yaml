description: One flow of 64-byte sends, so that the cost of a work request and its two CQEs shows
traffic:
  - {from: h0, to: h1, op: send, size: 64, count: 100000, depth: 16}
