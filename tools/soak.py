"""Fuzzes every small library scenario that has no quirk and no device profile. Nothing may be found."""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

LIBRARY = Path(__file__).resolve().parent.parent / "scenarios/library"
# A scenario with more packets than this gets fewer runs, in proportion.
SHORT_RUN = 40
# One run of these takes seconds.
LARGE = ("papers", "clusters")


@dataclass(frozen=True)
class Campaign:
    scenario: Path
    seed: int
    mutates: bool
    runs: int

    @property
    def name(self) -> str:
        stem = "-".join(self.scenario.relative_to(LIBRARY).with_suffix("").parts)
        return f"{stem}-{self.seed}{'-mutate' if self.mutates else ''}"


def share_of(program: Path, scenario: Path) -> float:
    output = subprocess.run([program, "run", scenario, "--json"], stdout=subprocess.PIPE, check=True).stdout
    packets: int = json.loads(output)["metrics"]["packets_sent"]
    return SHORT_RUN / max(packets, SHORT_RUN)


def plan(program: Path, runs: int, seeds: range) -> list[Campaign]:
    shares = {path: share_of(program, path) for path in sorted(LIBRARY.rglob("*.yaml"))
              if not re.search(r"\b(quirks|profile):", path.read_text()) and path.parent.name not in LARGE}
    each = runs / sum(shares.values()) / len(seeds) / 2
    return [Campaign(path, seed, mutates, 2 + int(each * share))
            for path, share in shares.items() for seed in seeds for mutates in (False, True)]


def passes(program: Path, campaign: Campaign, parent: Path) -> bool:
    """The folder stays only if something was found."""
    folder = parent / campaign.name
    flags = [f"--runs={campaign.runs}", f"--seed={campaign.seed}", "--lanes=1", f"--out={folder}"]
    done = subprocess.run([str(program), "fuzz", str(campaign.scenario), *flags,
                           *(["--mutate"] if campaign.mutates else [])], stdout=subprocess.PIPE, text=True)
    # Status 4 means that a scenario, such as one that sends nothing, gave no fault a place to strike.
    found_nothing = done.returncode in (0, 4)
    if found_nothing:
        shutil.rmtree(folder)
    else:
        print(f"{campaign.name} ended with status {done.returncode}:\n{done.stdout}", flush=True)
    return found_nothing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the release build's folder")
    parser.add_argument("--runs", type=int, default=1_000_000, help="in all, at least")
    parser.add_argument("--seed", type=int, default=1, help="the first of three")
    arguments = parser.parse_args()
    program, parent = arguments.build / "rdmasim", arguments.build / "soak"
    shutil.rmtree(parent, ignore_errors=True)
    campaigns = plan(program, arguments.runs, range(arguments.seed, arguments.seed + 3))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(lambda campaign: passes(program, campaign, parent), campaigns)).count(False)
    print(f"{sum(campaign.runs for campaign in campaigns):,} runs in {len(campaigns):,} campaigns over "
          f"{len({campaign.scenario for campaign in campaigns})} scenarios; {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
