"""Runs clang-tidy on every file of a build, and skips those that passed before and have not changed.

usage: tidy.py BUILD_FOLDER

Most of clang-tidy's time goes on the standard headers, so a folder's files are checked as one translation
unit, as they are compiled.
"""
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rdmasim" / "tidy"


@dataclass(frozen=True)
class Group:
    """What the files of one translation unit have in common."""
    folder: str
    flags: tuple[str, ...]


def group_of(source: Path, command: str) -> Group:
    words = shlex.split(command)
    flags = words[1:words.index("-o")]
    # Folders further down hold too few files to be worth a unit.
    return Group("-".join(source.parent.relative_to(ROOT).parts[:2]), tuple(flags))


@functools.cache
def with_headers(path: Path) -> frozenset[Path]:
    """The file, and the project's headers that it includes however indirectly."""
    included = re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
    return frozenset({path}).union(*(with_headers(ROOT / name) for name in included))


def stamp_of(source: Path, group: Group, version: bytes) -> Path:
    digest = hashlib.sha256(version + " ".join(group.flags).replace(str(ROOT), "").encode())
    for path in sorted(with_headers(source) | {CONFIG}):
        digest.update(path.read_bytes())
    return PASSED / digest.hexdigest()


def check(unit: Path, group: Group, stamps: dict[Path, Path]) -> bool:
    unit.write_text("".join(f'#include "{source}"\n' for source in sorted(stamps)))
    command = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", str(unit), "--", *group.flags]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    for stamp in stamps.values():
        stamp.touch()
    return True


def main(build: Path) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, check=True).stdout
    entries = json.loads((build / "compile_commands.json").read_text())
    changed: dict[Group, dict[Path, Path]] = {}
    for entry in entries:
        source = Path(entry["file"])
        group = group_of(source, entry["command"])
        stamp = stamp_of(source, group, version)
        if not stamp.exists():
            changed.setdefault(group, {})[source] = stamp
    print(f"clang-tidy: {sum(map(len, changed.values()))} of {len(entries)} files to check", flush=True)

    # The largest first, so that no core is left with a long one at the end.
    groups = sorted(changed, key=lambda group: len(changed[group]), reverse=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        checks = [pool.submit(check, build / f"tidy-{number}-{group.folder}.cc", group, changed[group])
                  for number, group in enumerate(groups)]
    return 0 if all(done.result() for done in checks) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
