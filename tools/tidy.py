"""Runs clang-tidy on every file of a build, and skips those that passed before and have not changed.

usage: tidy.py BUILD_FOLDER
"""
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rdmasim" / "tidy"


@functools.cache
def with_headers(path: Path) -> frozenset[Path]:
    """The file, and the project's headers that it includes however indirectly."""
    included = re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
    return frozenset({path}).union(*(with_headers(ROOT / name) for name in included))


def fingerprint(source: Path, command: str, version: bytes) -> str:
    digest = hashlib.sha256(version + command.replace(str(ROOT), "").encode())
    for path in sorted(with_headers(source) | {ROOT / ".clang-tidy"}):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def check(build: str, source: Path, stamp: Path) -> bool:
    result = subprocess.run(["clang-tidy", "--quiet", "-p", build, source], capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: str) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, check=True).stdout
    units = json.loads(Path(build, "compile_commands.json").read_text())
    stamps = {Path(unit["file"]): PASSED / fingerprint(Path(unit["file"]), unit["command"], version)
              for unit in units}
    changed = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: {len(changed)} of {len(stamps)} files to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda source: check(build, source, stamps[source]), changed))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
