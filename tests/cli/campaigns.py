"""What the tests of `fuzz`, `explore` and `merge` share."""
from program import LIBRARY

SOUND = [LIBRARY / "cm/lost-rtu.yaml", "--set", "faults=[]"]
# One dropped RTU shows it.
FLAWED = [*SOUND, "--set", "hosts.client.quirks=[cm.ignores-duplicate-rep]"]
RULE = "cm.rtu-not-repeated"


def contents(folder):
    """Every file under it, by its relative path."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
