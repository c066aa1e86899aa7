description: Linux asks for an ACK every 256 packets, and illumos every 32
network: {transport: ib}
hosts:
  linux: {}
  illumos: {stack: illumos}
traffic:
  - {from: linux, to: illumos, size: 1MiB}
  - {from: illumos, to: linux, size: 1MiB}
expect:
  count: {rc.WRITE: 512, rc.ACK: 9}   # 256 / 256 + 256 / 32
