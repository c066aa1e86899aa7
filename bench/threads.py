"""Measures two threads against one by the wall clock, and estimates more from a run's critical path."""
import argparse
import json
import time
from pathlib import Path

from compare import ACK_PER_PACKET, Workload, ratios, run_rdmasim

WORKLOADS = [
    Workload("128 hosts, ACK per packet", 8, 20_000_000, (ACK_PER_PACKET,)),
    Workload("1024 hosts, ACK per packet", 16, 2_000_000, (ACK_PER_PACKET,)),
    Workload("1024 hosts, 20 MB each", 16, 20_000_000),
    Workload("8192 hosts", 32, 1_000_000),
]


def compare(program: Path, workload: Workload, rounds: int) -> str:
    seconds: dict[int, list[float]] = {1: [], 2: []}
    outputs = set()
    for _ in range(rounds):
        for threads, times in seconds.items():
            began = time.monotonic()
            outputs.add(run_rdmasim(program, workload, threads).output)
            times.append(time.monotonic() - began)
    if len(outputs) > 1:
        raise SystemExit(f"{workload.name}: the results differ")
    division = json.loads(outputs.pop())["division"]
    estimates = " | ".join(f"{division['events'] / division['critical_path'][count]:.1f}"
                           for count in ("2", "16", "64"))
    return f"| {workload.name} | {division['zones']} | {ratios(seconds[1], seconds[2])} | {estimates} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the program")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print("\n| Workload | Zones | Two threads, measured | Estimate for 2 | For 16 | For 64 |")
    print("|---|---|---|---|---|---|")
    for workload in WORKLOADS:
        print(compare(arguments.build.resolve() / "rdmasim", workload, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
