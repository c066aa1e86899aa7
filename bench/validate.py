"""Runs what perftest ran in the published sweeps, and prints the tables of docs/validation.md."""
import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from published import SETUPS, A, Setup, Sweep
from usage import SCENARIOS

# Enough requests that filling the pipeline hardly counts, as in perftest's thousands.
BYTES_PER_BANDWIDTH_TEST = 32 << 20
MOST_REQUESTS = 5000
SMALLEST_BANDWIDTH_SIZE = 1024

Errors = dict[int, float]


def simulate(program: Path, setup: Setup, test: str, size: int) -> float:
    """In perftest's terms: microseconds, which for sends and writes are half a round trip, or Gb/s."""
    op, kind = test.split("_")
    settings = [*setup.settings, f"defaults.profile={setup.profile}", f"size={size}",
                f"op={'fetch_add' if op == 'atomic' else op}"]
    metric, per_unit = "latency_p50_ns", 1000
    if kind == "bw":
        metric, per_unit = "goodput_gbps", 1
        settings += ["depth=128", f"count={min(MOST_REQUESTS, BYTES_PER_BANDWIDTH_TEST // size)}"]
    elif op in ("write", "send"):
        metric, per_unit = "round_trip_p50_ns", 2000
        settings.append("pattern=ping_pong")
    command = [str(program), "run", str(SCENARIOS / "perftest.yaml"), "--json"]
    done = subprocess.run(command + [f"--set={setting}" for setting in settings], check=True,
                          stdout=subprocess.PIPE, cwd=tempfile.gettempdir())
    return float(json.loads(done.stdout)["metrics"][metric] / per_unit)


def errors_of(program: Path, setup: Setup, sweep: Sweep) -> Errors:
    return {size: simulate(program, setup, sweep.test, size) / value - 1
            for size, value in sweep.values.items()}


def size_text(size: int) -> str:
    for unit, name in (1 << 20, "MiB"), (1 << 10, "KiB"):
        if size >= unit:
            return f"{size // unit} {name}"
    return f"{size} B"


def summary_row(setup: Setup, sweep: Sweep, errors: Errors) -> str:
    def describe(sizes: list[int]) -> str:
        if not sizes:
            return ""
        worst = max(sizes, key=lambda size: abs(errors[size]))
        mean = statistics.mean(abs(errors[size]) for size in sizes)
        return f"{mean:.1%}; {errors[worst]:+.1%} at {size_text(worst)}"

    judged = [size for size in errors if size not in sweep.fitted]
    least = SMALLEST_BANDWIDTH_SIZE if sweep.test.endswith("_bw") else 0
    cells = [setup.name, setup.profile, sweep.test, describe(list(sweep.fitted)),
             describe([size for size in judged if size >= least]),
             describe([size for size in judged if size < least])]
    return f"| {' | '.join(cells)} |"


def print_sizes(results: list[tuple[Sweep, Errors]]) -> None:
    print(f"| Size | {' | '.join(sweep.test for sweep, _ in results)} |\n|{'---|' * (len(results) + 1)}")
    for size in results[0][1]:
        cells = [f"{errors[size]:+.1%}{' f' if size in sweep.fitted else ''}" for sweep, errors in results]
        print(f"| {size_text(size)} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the release build's folder")
    program = parser.parse_args().build.resolve() / "rdmasim"
    print("| Set | Profile | Test | Fitted sizes | Other sizes | Other bandwidths under 1 KiB |")
    print("|---|---|---|---|---|---|")
    of_set_a = []
    for setup in SETUPS:
        for sweep in setup.sweeps:
            errors = errors_of(program, setup, sweep)
            print(summary_row(setup, sweep, errors), flush=True)
            if setup is A and len(errors) > 1:
                of_set_a.append((sweep, errors))
    print()
    print_sizes(of_set_a)


if __name__ == "__main__":
    main()
