"""The check that folders depend one way only."""
import subprocess
import sys

import pytest

from program import ROOT


@pytest.mark.parametrize("includes, problem", [
    ({"high/a.cc": "low/b.h", "low/x/c.h": "low/b.h"}, ""),
    ({"low/b.h": "high/a.h"}, "low/b.h:1: low may not use high, which does not come before it"),
    ({"high/a.h": "tests/rig.h"}, "high may not use tests"),
    ({"low/x/a.h": "low/y/b.h", "low/y/c.cc": "low/x/a.h"}, "in a circle: low/x, low/y, low/x"),
])
def test_layers(tmp_path, includes, problem):
    (tmp_path / "CMakeLists.txt").write_text("add_subdirectory(low)\nadd_subdirectory(high)\n")
    for name, included in includes.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{included}"\n')
    done = subprocess.run([sys.executable, ROOT / "tools/layers.py", tmp_path], capture_output=True,
                          text=True)
    assert done.returncode == bool(problem)
    assert problem in done.stderr
