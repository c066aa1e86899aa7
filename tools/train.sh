#!/usr/bin/env bash
# Runs the library in each way that users wait for, so that a build with RDMASIM_PROFILE=generate counts
# it. No benchmark is among them. It uses one thread, since the counters are not atomic. Verdicts are left to
# the tests.
set -euo pipefail

program=$1
library=$(cd "$(dirname "${BASH_SOURCE[0]}")/../scenarios/library" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

exercise() {
  "$program" "$@" >/dev/null || (($? == 1 || $? == 4))
}

# The groups of large runs would outweigh all the others.
for group in "$library"/*/; do
  [[ $group == */papers/ || $group == */clusters/ ]] || exercise test "$group" --jobs 1
done

for name in cm/disconnect-flushes cm/private-data rc/tour iwarp/transfer nvme/tour; do
  exercise fuzz "$library/$name.yaml" --runs 1500 --jobs 1 --out "${name//\//-}"
done

# Most of the library is over within a few packets, so its longer runs are repeated.
for seed in 1 2 3; do
  for scenario in "$library"/{congestion,fabric,studies,workloads}/*.yaml; do
    exercise run "$scenario" --seed "$seed" --ladder none
  done
done

# The library's fabrics are too small to be divided into zones, so some are run at a size that is.
on_many_hosts() {
  local scenario=$1
  shift
  exercise run "$library/$scenario.yaml" --jobs 1 --ladder none --set 'expect={}' \
    --set 'network.topology={leaf_spine: {leaves: 16, spines: 8, hosts_per_leaf: 12}}' "$@"
}

on_many_hosts fabric/fat-tree --set traffic.0.shift=100 --set traffic.0.size=4MB
on_many_hosts fabric/fat-tree --set traffic.0.shift=100 --set traffic.0.size=512 --set traffic.0.count=1000 \
  --set traffic.0.depth=8
on_many_hosts fabric/fat-tree --set traffic.0.shift=100 --set traffic.0.size=4MB \
  --set 'traffic.0.qp={ack_req_freq: 1}'
on_many_hosts fabric/fat-tree --set traffic.0.shift=100 --set traffic.0.size=1MB --set network.routing=spray \
  --set network.congestion=nscc --set network.switch.trimming=true
on_many_hosts workloads/all-to-all --set traffic.0.hosts=96
on_many_hosts workloads/poisson --set traffic.0.duration=400us --set network.congestion=dcqcn

capture_and_check() {
  exercise run "$@" --ladder none --pcap capture.pcapng
  # g++ optimises for size what takes a small share of the training, so `check` is given a fair one.
  for _ in 1 2 3 4; do exercise check capture.pcapng; done
}

capture_and_check "$library/studies/loss-recovery.yaml"
capture_and_check "$library/studies/nvme-queue-size.yaml"
capture_and_check "$library/workloads/ping-pong.yaml" --set network.transport=roce --set network.rate=40Gbps \
  --set traffic.0.count=20000
for transport in roce iwarp; do
  capture_and_check "$library/workloads/poisson.yaml" --set network.transport=$transport \
    --set traffic.0.duration=3ms
done
