description: A strict target also checks the queue ID, both sizes, both read depths and the controller ID
hosts:
  host:
    steps:
      - nvme_connect: {to: target, expect: INVALID_IRD}
      - nvme_connect: {to: target, expect: INVALID_ORD}
      - nvme_connect: {to: target, qid: 129, expect: INVALID_QID}
      - nvme_connect: {to: target, hsqsize: 128, expect: INVALID_HSQSIZE}
      - nvme_connect: {to: target, hrqsize: 127, expect: INVALID_HRQSIZE}
      - nvme_connect: {to: target, cntlid: 99, expect: INVALID_CNTLID}
      - nvme_connect: target
  target:
    nvme_target: {strict: true, check_cntlid: true}
faults:
  - rewrite: {packet: cm.REQ, nth: 1, set: {responder_resources: 0}}
  - rewrite: {packet: cm.REQ, nth: 2, set: {initiator_depth: 1}}
expect:
  packets:
    - {packet: cm.REJ, nvme_status: 7}
    - {packet: cm.REJ, nvme_status: 8}
    - {packet: cm.REJ, nvme_status: 3}
    - {packet: cm.REJ, nvme_status: 4}
    - {packet: cm.REJ, nvme_status: 5}
    - {packet: cm.REJ, nvme_status: 9}
