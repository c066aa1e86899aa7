"""What a process costs."""
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SCENARIOS = Path(__file__).resolve().parent / "scenarios"


@dataclass(frozen=True)
class Usage:
    output: str
    seconds: float
    mebibytes: float


def measure(command: list[str], keep_output: bool = True) -> Usage:
    """GNU time does the waiting, since a child of Python would start with Python's peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        timed = ["time", "--output", "usage", "--format", "%U %S %M", *command]
        output = subprocess.PIPE if keep_output else subprocess.DEVNULL
        result = subprocess.run(timed, cwd=folder, stdout=output, text=True)
        if result.returncode != 0:
            sys.exit(f"{command[0]} ended with status {result.returncode}")
        user, system, kibibytes = map(float, Path(folder, "usage").read_text().split())
    return Usage(result.stdout, user + system, kibibytes / 1024)
