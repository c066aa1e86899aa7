"""The profiles against the published sweeps."""
import sys

import pytest

from program import RELEASE, ROOT

sys.path.append(str(ROOT / "bench"))
import published  # noqa: E402
import validate  # noqa: E402


@pytest.mark.parametrize("sweep", published.A.sweeps, ids=lambda sweep: sweep.test)
def test_connectx3_is_within_its_bounds(sweep):
    errors = validate.errors_of(RELEASE, published.A, sweep)
    least, bound = (1024, 0.05) if sweep.test.endswith("_bw") else (0, 0.10)
    assert max(abs(error) for size, error in errors.items() if size >= least) < bound


def test_the_manual_has_the_errors_of_this_build(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["validate.py", str(RELEASE.parent)])
    validate.main()
    page = (ROOT / "docs/validation.md").read_text(encoding="utf-8")
    for table in capsys.readouterr().out.split("\n\n"):
        assert table in page
