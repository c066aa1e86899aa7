"""Checks that folders depend one way only.

A library may include only those that the top CMakeLists.txt adds before it, and the folders within a library
may not include each other in a circle. Outside the mlx4 card and its driver, only the files that configure,
command or print that card by name may include their headers.
"""
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

MLX4 = ("models/hca", "models/driver")
USERS_OF_MLX4 = {
    # These build the card from a scenario's profile, stack and faults.
    "backends/sim/host.cc", "backends/sim/host.h", "scenarios/scenario.h",
    # The step `fw` and the fuzzer's firmware faults command it.
    "scenarios/language/firmware_keys.cc", "scenarios/run/firmware_step.cc", "scenarios/steps/firmware.h",
    "analysis/fuzz/generator.cc", "analysis/fuzz/schedule.h",
    # These record, judge or print its commands and CQEs.
    "analysis/fuzz/coverage.cc", "analysis/fuzz/coverage.h", "analysis/fuzz/history.cc",
    "analysis/explain/cqe_dump.cc",
    "backends/sim/probe.h", "cli/json_report.cc", "cli/text_report.cc", "scenarios/result.h",
    "traces/describe_device.cc", "traces/describe_device.h", "traces/rules/cqe_rules.h",
}


def includes_under(root: Path, library: str) -> Iterator[tuple[str, PurePath, PurePath]]:
    """The place of each include, the folder that it stands in, and the one that it names."""
    for path in sorted((root / library).rglob("*")):
        if path.suffix not in (".cc", ".h"):
            continue
        file = path.relative_to(root)
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if match := re.match(r'#include "(.+)"', line):
                yield f"{file}:{number}", file.parent, PurePath(match[1]).parent


def problems_in(root: Path) -> Iterator[str]:
    libraries = re.findall(r"^add_subdirectory\((.+)\)", (root / "CMakeLists.txt").read_text(), re.M)
    for rank, library in enumerate(libraries):
        inner: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
        for place, user, used in includes_under(root, library):
            if not any(used.is_relative_to(allowed) for allowed in libraries[:rank + 1]):
                yield f"{place}: {library} may not use {used}, which does not come before it"
            elif str(used) in MLX4 and library not in MLX4 and place.split(":")[0] not in USERS_OF_MLX4:
                yield f"{place}: use models/verbs, and not {used}, unless this is about that card by name"
            elif used != user:
                inner.add(str(user), str(used))
        try:
            inner.prepare()
        except graphlib.CycleError as error:
            yield f"these folders include each other in a circle: {', '.join(error.args[1])}"


if __name__ == "__main__":
    sys.exit("\n".join(problems_in(Path(sys.argv[1]))) or None)
