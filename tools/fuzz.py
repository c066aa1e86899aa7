"""Runs the libFuzzer targets, a core each. Corpora grow under the build folder, and finds are left there."""
import argparse
import os
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY = ROOT / "scenarios/library"
LONGEST_INPUT = 8192


def frames_of(capture: Path) -> Iterator[bytes]:
    data, at = capture.read_bytes(), 24
    while at < len(data):
        size, = struct.unpack_from("<I", data, at + 8)
        yield data[at + 16:at + 16 + size]
        at += 16 + size


def plant_seeds(target: str, corpus: Path) -> None:
    captures = sorted((ROOT / "tests/captures").glob("*.pcap"))
    if target == "capture":
        for capture in captures:
            shutil.copy(capture, corpus)
        for name in ("cm/alt-path-by-lap", "cm/lost-rtu", "iwarp/rtr-bug", "quirks/mpa.markers-drift-fixed"):
            subprocess.run([ROOT / "build/release/rdmasim", "run", LIBRARY / f"{name}.yaml",
                            "--pcap", corpus / Path(name).name], stdout=subprocess.DEVNULL, check=True)
    elif target == "ethernet":
        for capture in captures:
            for number, frame in enumerate(frames_of(capture)):
                (corpus / f"{capture.stem}-{number % 30}").write_bytes(frame)
    elif target == "scenario":
        for scenario in LIBRARY.rglob("*.yaml"):
            shutil.copy(scenario, corpus)
    elif (seeds := ROOT / "tests/fuzz/seeds" / target).exists():
        shutil.copytree(seeds, corpus, dirs_exist_ok=True)


def fuzz(build: Path, target: str, seconds: int) -> bool:
    corpus, finds, log = build / "corpus" / target, build / "finds" / target, build / f"{target}.log"
    finds.mkdir(parents=True, exist_ok=True)
    if not corpus.exists():
        corpus.mkdir(parents=True)
        plant_seeds(target, corpus)
    flags = [f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUT}", "-timeout=30",
             f"-artifact_prefix={finds}/"]
    with log.open("w") as output:
        status = subprocess.run([str(build / "rdmasim_fuzzer"), *flags, str(corpus)], stderr=output,
                                env={**os.environ, "RDMASIM_FUZZ_TARGET": target}).returncode
    done = re.search(r"^Done (.*)", log.read_text(errors="replace"), re.MULTILINE)
    print(f"{target}: {done[1]}" if status == 0 and done else f"{target}: FAILED; see {log}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", help="by default all")
    parser.add_argument("--seconds", type=int, default=180, help="for each target")
    arguments = parser.parse_intermixed_args()
    known = subprocess.run([arguments.build / "rdmasim_fuzzer"], capture_output=True,
                           text=True).stdout.split()
    if unknown := set(arguments.targets) - set(known):
        parser.error(f"unknown target {min(unknown)}; there are {', '.join(known)}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = [pool.submit(fuzz, arguments.build, target, arguments.seconds)
                for target in arguments.targets or known]
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
