"""Measures runs on fat trees, beside the plain build, htsim and an older rdmasim.

A machine's speed drifts, so the programs take turns and each ratio comes from one round.
"""
import argparse
import functools
import json
import math
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from usage import SCENARIOS, Usage, measure

MTU = 4096
LINKS_PER_PATH = 6
WEB_SEARCH = "{pattern: poisson, sizes: web_search, load: 50%, duration: 5ms}"
ACK_PER_PACKET = "ack_req_freq=0"


@dataclass(frozen=True)
class Workload:
    name: str
    k: int
    size: int = 1  # of a permutation's flows
    settings: tuple[str, ...] = ()
    suits_htsim: bool = False

    @property
    def hosts(self) -> int:
        return self.k ** 3 // 4


COMPARED = [
    Workload("128 hosts, ACK per packet", 8, 20_000_000, (ACK_PER_PACKET,), suits_htsim=True),
    Workload("1024 hosts, ACK per packet", 16, 2_000_000, (ACK_PER_PACKET,), suits_htsim=True),
    Workload("128 hosts", 8, 20_000_000),
    Workload("8192 hosts", 32, 1_000_000),
    Workload("All to all", 8, settings=("traffic=[{pattern: all_to_all, size: 128KiB}]",)),
    Workload("Small messages", 8,
             settings=("traffic=[{pattern: permutation, size: 64, count: 5000, depth: 16}]",)),
    Workload("Web search", 8, settings=("network.path_mtu=1024", "network.congestion=dcqcn",
                                        f"traffic=[{WEB_SEARCH}]")),
]
SCALED = [
    Workload("128 hosts, 20 MB each", 8, 20_000_000),
    Workload("128 hosts, 200 MB each", 8, 200_000_000),
    Workload("101,306 hosts, 256 KiB each", 74, 256 * 1024),
    Workload("Two million flows of 4 KiB on 128 hosts", 8,
             settings=("traffic=[{pattern: poisson, size: 4KiB, load: 30%, duration: 17ms}]",)),
]
STORMS = [25_000, 100_000]


@functools.cache
def takes_threads(program: Path) -> bool:
    return "--jobs" in measure([str(program), "run", "--help"]).output


def run_rdmasim(program: Path, workload: Workload, threads: int = 1) -> Usage:
    settings = [f"k={workload.k}", f"size={workload.size}", *workload.settings]
    return measure([str(program), "run", str(SCENARIOS / "permutation.yaml"), "--json",
                    *([f"--jobs={threads}"] if takes_threads(program) else []),
                    *(f"--set={setting}" for setting in settings)])


def history_rate(program: Path) -> float:
    runs = 20_000
    return runs / measure([str(program), "fuzz", str(SCENARIOS / "connect.yaml"), f"--runs={runs}",
                           "--jobs=1", "--out=campaign"]).seconds


def hop_rate(usage: Usage) -> float:
    hops: int = json.loads(usage.output)["metrics"]["data_packet_hops"]
    return hops / usage.seconds


def run_htsim(binary: Path, workload: Workload) -> float:
    hosts = workload.hosts
    with tempfile.NamedTemporaryFile("w") as matrix:
        print(f"Nodes {hosts}\nConnections {hosts}", file=matrix)
        for host in range(hosts):
            peer = (host + hosts // 2) % hosts
            print(f"{host}->{peer} id {host + 1} start 0 size {workload.size}", file=matrix)
        matrix.flush()
        fabric = "-strat ecmp_host -paths 1 -linkspeed 100000 -hop_latency 1 -q 1000".split()
        usage = measure([str(binary), *fabric, "-mtu", str(MTU), "-nodes", str(hosts), "-tm", matrix.name,
                         "-end", "20000"])
    finished = usage.output.count(" finished at ")
    if finished != hosts:
        sys.exit(f"htsim finished {finished} of {hosts} flows")
    return hosts * math.ceil(workload.size / MTU) * LINKS_PER_PATH / usage.seconds


def ratios(ours: list[float], theirs: list[float]) -> str:
    each = [our / their for our, their in zip(ours, theirs)]
    return f"{statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})" if each else ""


def millions(rates: list[float]) -> str:
    return f"{statistics.median(rates) / 1e6:.2f}"


def compare(arguments: argparse.Namespace, workload: Workload) -> str:
    ours, plain, htsim, older, memory = [], [], [], [], 0.0
    for _ in range(arguments.rounds):
        plain.append(hop_rate(run_rdmasim(arguments.plain, workload)))
        usage = run_rdmasim(arguments.build / "rdmasim", workload)
        ours.append(hop_rate(usage))
        memory = max(memory, usage.mebibytes)
        if arguments.older:
            older.append(hop_rate(run_rdmasim(arguments.older, workload)))
        if arguments.htsim and workload.suits_htsim:
            htsim.append(run_htsim(arguments.htsim, workload))
    return (f"| {workload.name} | {millions(ours)} | {millions(plain)} | {ratios(ours, htsim)} "
            f"| {ratios(ours, older)} | {memory:.0f} |")


def cost(name: str, usage: Usage) -> str:
    return f"| {name} | {usage.seconds:.2f} | {usage.mebibytes:.0f} |"


def absolute(path: str) -> Path:
    return Path(path).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=absolute, help="the tuned build's folder")
    parser.add_argument("--plain", type=absolute, required=True, help="the program built without a profile")
    parser.add_argument("--htsim", type=absolute, help="the path of htsim_roce")
    parser.add_argument("--older", type=absolute, help="the path of an older rdmasim")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    program = arguments.build / "rdmasim"

    print("\nMillion data-packet hops per CPU second; medians, with the range of the ratios.\n")
    print("| Workload | Tuned | Plain | x htsim | x older | MiB |\n|---|---|---|---|---|---|")
    for workload in COMPARED:
        print(compare(arguments, workload), flush=True)
    if arguments.older:
        rounds = [(history_rate(program), history_rate(arguments.older)) for _ in range(arguments.rounds)]
        ours, older = [our for our, _ in rounds], [their for _, their in rounds]
        print(f"\n`fuzz` of a connection, x older: {ratios(ours, older)}")
    print("\n| Workload | CPU seconds | MiB |\n|---|---|---|")
    for workload in SCALED:
        print(cost(workload.name, run_rdmasim(program, workload)), flush=True)
    for connections in STORMS:
        usage = measure([str(program), "run", str(SCENARIOS / "storm.yaml"),
                         f"--set=connections={connections}"])
        print(cost(f"Storm of {connections:,} connections, 1% loss", usage), flush=True)


if __name__ == "__main__":
    main()
