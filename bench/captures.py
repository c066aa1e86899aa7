"""Measures `rdmasim check` beside `tshark -r`, on captures of a million packets."""
import argparse
import json
import tempfile
from pathlib import Path

from usage import SCENARIOS, measure

WORKLOADS = {
    "RoCE, 1 KiB packets": ["transport=roce"],
    "RoCE, 64-byte writes and their ACKs": ["transport=roce", "size=64", "count=125000"],
    "iWARP, 1.4 KB FPDUs and TCP's ACKs": ["transport=iwarp", "count=3700"],
}


def row(program: str, name: str, settings: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        capture = str(Path(folder, "bench.pcapng"))
        measure([program, "run", str(SCENARIOS / "capture.yaml"), "--pcap", capture,
                 *(f"--set={setting}" for setting in settings)])
        before = measure([program, "check", capture, "--json"])
        theirs = measure(["tshark", "-n", "-r", capture], keep_output=False)
        after = measure([program, "check", capture, "--json"])
    seconds = (before.seconds + after.seconds) / 2
    frames = json.loads(after.output)["counts"]["frames"]
    return (f"| {name} | {frames:,} | {seconds:.2f} | {theirs.seconds:.1f} | {theirs.seconds / seconds:.0f} "
            f"| {after.mebibytes:.0f} | {theirs.mebibytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the release build's folder")
    program = str(parser.parse_args().build.resolve() / "rdmasim")
    print("\n| Capture | Frames | `check`, CPU s | tshark, CPU s | Ratio | `check`, MiB | tshark, MiB |")
    print("|---|---|---|---|---|---|---|")
    for name, settings in WORKLOADS.items():
        print(row(program, name, settings), flush=True)


if __name__ == "__main__":
    main()
