"""Runs clang-tidy on every file of a build, and skips those that passed before and have not changed.

usage: tidy.py BUILD_FOLDER

Most of clang-tidy's time goes on the standard headers, so a folder's files are checked as one translation
unit. Files that cannot share one, because they use a private name for different things, take a further unit.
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
    result = subprocess.run([*command, "-ferror-limit=0"], capture_output=True, text=True)
    if result.returncode == 0:
        for stamp in stamps.values():
            stamp.touch()
        return True
    if len(stamps) == 1 or "[clang-diagnostic-error]" not in result.stdout:
        print(result.stdout or result.stderr, flush=True)
        return False
    print(f"clang-tidy: the files of {group.folder} do not compile as one; splitting them", flush=True)
    parts = split(sorted(stamps), result.stdout)
    return all([check(unit, group, {source: stamps[source] for source in part}) for part in parts])


def split(sources: list[Path], report: str) -> list[list[Path]]:
    """The files that compiled and those that did not; or two halves, if that would part nothing."""
    blamed = set(re.findall(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", report, re.MULTILINE))
    good = [source for source in sources if str(source) not in blamed]
    bad = [source for source in sources if str(source) in blamed]
    middle = len(sources) // 2
    return [good, bad] if good and bad else [sources[:middle], sources[middle:]]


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
