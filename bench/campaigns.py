"""Measures how soon `fuzz` finds each quirk that needs a fault, and how many histories it tries a second."""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from usage import SCENARIOS, measure

SEEDS = range(1, 6)
MOST_RUNS = 256_000
TIMED_RUNS = 100_000
TIMED_ROUNDS = 5


@dataclass(frozen=True)
class Hunt:
    quirk: str
    scenario: str
    flags: tuple[str, ...] = ()


# The other quirks show without any fault, or break no rule.
HUNTS = [
    Hunt("cqe.reads-length-on-error", "session"),
    Hunt("cm.ignores-duplicate-rep", "idle"),
    Hunt("cm.keeps-stale-connection", "connect"),
    Hunt("cm.no-mra-for-rep", "connect"),
    Hunt("cm.rejects-on-full-backlog", "backlog"),
    Hunt("rc.rnr-wait-cut-short", "late-receive"),
    Hunt("rc.replay-forgets-write", "session"),
    Hunt("rc.duplicate-acked-as-read", "session"),
    Hunt("rc.go-back-0", "session"),
    Hunt("nvme.gives-up-on-stale", "nvme"),
    Hunt("rdmap.swapped-terminate-nibbles", "session", ("--set=transport=iwarp",)),
]


@dataclass(frozen=True)
class Find:
    run: int
    faults: int


def find(program: str, hunt: Hunt, rule: str, seed: int) -> Find:
    """A campaign goes on from where it was, so its budget is doubled until the rule is broken."""
    with tempfile.TemporaryDirectory() as folder:
        runs = 250
        while runs <= MOST_RUNS:
            command = [program, "fuzz", str(SCENARIOS / f"{hunt.scenario}.yaml"), *hunt.flags, "--json",
                       f"--set=defaults.quirks=[{hunt.quirk}]", f"--seed={seed}", f"--runs={runs}",
                       f"--out={folder}"]
            for failure in json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["failures"]:
                if failure["rule"] == rule:
                    return Find(failure["first_run"], len(failure["faults"]))
            runs *= 2
    sys.exit(f"{hunt.quirk} was not found in {MOST_RUNS:,} runs from seed {seed}")


def hunt_row(program: str, hunt: Hunt, rule: str) -> str:
    finds = [find(program, hunt, rule, seed) for seed in SEEDS]
    runs = [each.run for each in finds]
    # The first run is the scenario as it is.
    if min(runs) == 1:
        sys.exit(f"{hunt.quirk} shows in {hunt.scenario}.yaml without any fault")
    counts = sorted({each.faults for each in finds})
    faults = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else f"{counts[0]}"
    flags = "".join(f" `{flag}`" for flag in hunt.flags)
    return (f"| `{hunt.quirk}` | {hunt.scenario}{flags} | {statistics.median(runs):,} | {max(runs):,} "
            f"| {faults} |")


def speed(program: str, threads: int) -> tuple[float, float]:
    """Histories per CPU second, and per second."""
    began = time.monotonic()
    usage = measure([program, "fuzz", str(SCENARIOS / "connect.yaml"), f"--runs={TIMED_RUNS}",
                     f"--jobs={threads}", "--out=campaign"])
    return TIMED_RUNS / usage.seconds, TIMED_RUNS / (time.monotonic() - began)


def speed_line(program: str) -> str:
    rates, gains = [], []
    for _ in range(TIMED_ROUNDS):
        per_cpu_second, alone = speed(program, 1)
        rates.append(per_cpu_second)
        gains.append(speed(program, 2)[1] / alone)
    return (f"fuzz: {statistics.median(rates):,.0f} ({min(rates):,.0f} to {max(rates):,.0f}) histories of "
            f"connect.yaml per CPU second; two threads are {statistics.median(gains):.2f} "
            f"({min(gains):.2f} to {max(gains):.2f}) times as fast as one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the release build's folder")
    program = str(parser.parse_args().build.resolve() / "rdmasim")
    quirks = json.loads(measure([program, "list", "quirks", "--json"]).output)["quirks"]
    rules = {quirk["name"]: quirk.get("rule") for quirk in quirks}
    print("\n| Quirk | Scenario | Runs, median | Runs, most | Faults after shrinking |")
    print("|---|---|---|---|---|")
    for hunt in HUNTS:
        print(hunt_row(program, hunt, rules[hunt.quirk]), flush=True)
    print("\n" + speed_line(program))


if __name__ == "__main__":
    main()
