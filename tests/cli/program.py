"""Where the program and its scenarios are, and how to call it."""
import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build/release/rdmasim"
SANITIZE = ROOT / "build/sanitize/rdmasim"
LIBRARY = ROOT / "scenarios/library"
SCENARIOS = sorted(LIBRARY.rglob("*.yaml"))
# The others would take minutes under the sanitizers.
SMALL_SCENARIOS = [path for path in SCENARIOS if path.parent.name not in ("papers", "clusters")]
# Written by version 1.0, and in its subfolder by 2.0, for every later one to read. They are never rewritten.
FROZEN = ROOT / "tests/cli/frozen"
TOUR = LIBRARY / "rc/tour.yaml"
SHOWCASE = LIBRARY / "iwarp/rtr-bug.yaml"

# Only ends a test that would hang.
PATIENCE = 120


def rdmasim(*arguments, status=0, binary=RELEASE, **options):
    """Runs the program and asserts its exit status. With None, that may be any verdict."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run([binary, *arguments], timeout=PATIENCE, **options)
    # Text mode would hide a carriage return.
    done.stdout, done.stderr = (done.stdout or b"").decode(), done.stderr.decode()
    assert done.returncode in ((0, 1, 4) if status is None else (status,)), done.stdout + done.stderr
    return done


def document(*arguments, **options):
    """The output under --json. The parser refuses anything before or after the one document."""
    return json.loads(rdmasim(*arguments, "--json", **options).stdout)
