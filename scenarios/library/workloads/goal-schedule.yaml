description: A GOAL schedule in which two workers compute and report, and rank 0 then answers both
network: {topology: {star: {hosts: 3}}}
traffic:
  - {name: workers, goal: goal-schedule.goal}
expect:
  metrics: {bytes_delivered: 16128}
  jobs:
    # The slower worker computes for 20 us. Its report, the answer and the last acknowledgement take 2 us each.
    workers: {time: {min: 26us, max: 28us}}
