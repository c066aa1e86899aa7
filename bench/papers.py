"""Runs the library's `papers/`, and prints the tables of docs/validation.md that compare fabrics."""
import argparse
import json
import os
import statistics
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Settings = dict[str, object]
Figure = tuple[str, str, Settings]  # Its number in the paper, what it shows, and how to play it.

# The 95th percentiles of slowdown in hpcc-group.github.io's figs/fct_wb30_95pct.png and fct_wb50_95pct.png.
HPCC_SITE = {(0.3, "hpcc"): (1.2, 3.7, 4.0), (0.3, "dctcp"): (2.6, 4.2, 3.1), (0.3, "dcqcn"): (3.0, 3.7, 3.3),
             (0.5, "hpcc"): (1.5, 6.8, 8.7), (0.5, "dctcp"): (3.8, 8.3, 5.7), (0.5, "dcqcn"): (4.6, 7.9, 6.1)}
# The last completions, in microseconds, in uet-htsim's htsim/sim/datacenter/validate_outputs/.
UET_OUTPUTS: list[tuple[str, str, Settings, float]] = [
    ("One flow", "uet-one-flow", {}, 176.2),
    ("Incast of 15", "uet-incast", {}, 2478.53),
    ("Incast of 127", "uet-incast", {"k": 8}, 21029.3),
    ("Permutation of 1024, sprayed", "uet-permutation", {}, 200.507),
    ("The same on one path each", "uet-permutation", {"entropies": 1}, 889.92),
    ("Slow links, oblivious", "uet-slow-links", {"balance": "oblivious"}, 280.775),
    ("Slow links, bitmap", "uet-slow-links", {"balance": "bitmap"}, 220.269),
    ("Slow links, REPS with an ACK per packet", "uet-slow-links",
     {"balance": "reps", "ack_every": 4000}, 206.684),
    ("Slow links, mixed", "uet-slow-links", {"balance": "mixed"}, 219.554)]
# Each seed gives other ECMP paths, as each transfer did in the DCQCN paper.
TESTBED_SEEDS = range(1, 26)


@dataclass(frozen=True)
class Runner:
    program: Path

    def run(self, name: str, settings: Settings) -> Result:
        """The scenario's own bounds are for its default parameters, so they are left out."""
        flags = [f"--set={key}={value}" for key, value in (*settings.items(), ("expect", "{}"))]
        done = subprocess.run([str(self.program), "run", f"papers/{name}", "--json", "-j1", *flags],
                              check=True, stdout=subprocess.PIPE)
        result: Result = json.loads(done.stdout)
        return result

    def run_all(self, runs: Iterable[tuple[str, Settings]]) -> list[Result]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(lambda run: self.run(*run), runs))


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def error_text(ours: float, published: float, tolerance: float) -> str:
    error = ours / published - 1
    return f"{error:+.0%}" if abs(error) <= tolerance else f"**{error:+.0%}, a miss**"


def uet(runner: Runner) -> None:
    results = runner.run_all((name, settings) for _, name, settings, _ in UET_OUTPUTS)
    times = [result["metrics"]["fct_max_ns"] / 1000 for result in results]
    print_table(["Experiment", "Published, us", "Ours, us", "Error"],
                ([title, f"{published:.1f}", f"{ours:.1f}", error_text(ours, published, 0.1)]
                 for (title, _, _, published), ours in zip(UET_OUTPUTS, times)))


def hpcc(runner: Runner) -> None:
    results = runner.run_all(
        ("hpcc-web-search", {"load": load, "congestion": name, "duration": "30ms", "warm_up": "5ms"})
        for load, name in HPCC_SITE)
    rows = []
    for ((load, name), figures), result in zip(HPCC_SITE.items(), results):
        ours = [size_bin["p95"] for size_bin in result["slowdown_by_size"][::2]]
        cells = [f"{published}; {own:.2f} ({error_text(own, published, 0.25)})"
                 for published, own in zip(figures, ours)]
        rows.append([f"{load:.0%}", f"`{name}`", *cells])
    print_table(["Load", "Control", "Up to 10 KB", "Near 1 MB", "Near 30 MB"], rows)


def port_rates(runner: Runner, name: str, settings: Settings) -> list[list[float]]:
    """Returns, for each watched port, its rate under each seed."""
    results = runner.run_all((name, {**settings, "seed": seed}) for seed in TESTBED_SEEDS)
    by_seed = [[port["gbps"] for port in result["watch"]["ports"]] for result in results]
    return [list(rates) for rates in zip(*by_seed)]


def spread(rates: list[float]) -> str:
    return f"{statistics.median(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})"


def dcqcn(runner: Runner) -> None:
    # DCQCN's alpha starts at 1 and takes tens of milliseconds to settle.
    settled: Settings = {"congestion": "dcqcn", "warm_up": "40ms", "window": "20ms"}
    unfairness: list[Figure] = [("3, PFC alone", "H4 up to 20, and always above the others", {}),
                                ("8, DCQCN", "equal shares", {**settled, "size": "100MB"})]
    victim: list[Figure] = [
        ("4, PFC alone", "10, and 4.5 with two more senders", {}),
        ("9, DCQCN", "the same with and without them", {**settled, "victim_size": "300MB"})]
    rows = []
    for figure, published, settings in unfairness:
        *far, near = port_rates(runner, "dcqcn-unfairness", settings)
        rows.append([figure, published, f"H4 {spread(near)}; H1 to H3 {spread(sum(far, []))}"])
    for figure, published, settings in victim:
        rates = [port_rates(runner, "dcqcn-victim", {**settings, "size_under_t3": size})[0]
                 for size in (0, "100MB")]
        rows.append([figure, published, f"{spread(rates[0])}, and {spread(rates[1])}"])
    print_table(["Figure", "Published, Gb/s", "Ours"], rows)

    counts = [2, 4, 8, 16, 19]
    results = runner.run_all(
        ("dcqcn-incast", {"senders": count, "size": f"{900 // count}MB"})
        for count in counts)
    ports = [result["watch"]["ports"][0] for result in results]
    print_table(["Senders", "Gb/s", "Mean queue, KB", "Longest queue, KB", "The fluid model's queue, KB"],
                ([str(count), f"{port['gbps']:.1f}", f"{port['queue_mean'] / 1000:.0f}",
                  f"{port['queue_max'] / 1000:.0f}", f"{fluid_queue(count) / 1000:.0f}"]
                 for count, port in zip(counts, ports)))


def fluid_queue(senders: int) -> float:
    """The fixed point of equations 5 to 9 of the DCQCN paper, with its parameters and our packets."""
    packet_bits = 8 * 1106
    rate, step = 40e9 / senders / packet_bits, 40e6 / packet_bits
    timer, cnp_interval, recovery_steps = 55e-6, 50e-6, 5

    # The byte counter of 10 MB is left out, since a CNP nearly always comes first.
    def net_increase(marking: float) -> float:
        quiet_timer = (1 - marking) ** (timer * rate)
        cuts = (1 - (1 - marking) ** (cnp_interval * rate)) / cnp_interval
        increases = rate * marking / (1 / quiet_timer - 1)
        headroom = step * increases * quiet_timer ** recovery_steps / cuts
        return float(headroom / 2 * increases - rate * (1 - quiet_timer) / 2 * cuts)

    low, high = 0.0, 0.01
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if net_increase(middle) > 0 else (low, middle)
    return 5e3 + (200e3 - 5e3) * low / 0.01


def irn(runner: Runner) -> None:
    controls = ["none", "dcqcn", "timely"]
    roce: Settings = {"pfc": "true", "recovery": "go_back_n"}
    lossy: Settings = {}
    results = runner.run_all(("irn", {**variant, "congestion": control, "duration": "30ms", "warm_up": "5ms"})
                             for control in controls for variant in (roce, lossy))
    rows = []
    for control, with_pfc, with_irn in zip(controls, results[::2], results[1::2]):
        cells = [f"`{control}`"]
        for metric, unit in ("slowdown_mean", 1), ("fct_p99_ns", 1e6):
            before, after = with_pfc["metrics"][metric] / unit, with_irn["metrics"][metric] / unit
            cells.append(f"{before:.1f}; {after:.1f} ({after / before - 1:+.0%})")
        rows.append(cells)
    print_table(["Control", "Mean slowdown: PFC; IRN", "p99 of flows' times, ms: PFC; IRN"], rows)


SOURCES: dict[str, Callable[[Runner], None]] = {"uet": uet, "hpcc": hpcc, "dcqcn": dcqcn, "irn": irn}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build's folder")
    parser.add_argument("--only", choices=SOURCES, action="append", help="by default all")
    arguments = parser.parse_args()
    for source in arguments.only or SOURCES:
        SOURCES[source](Runner(arguments.build.resolve() / "rdmasim"))


if __name__ == "__main__":
    main()
