import textwrap

import pytest

pytest.register_assert_rewrite("program", "dissect", "pages")

from compiled import compile_program  # noqa: E402
from pages import Page, start_browser  # noqa: E402
from program import rdmasim  # noqa: E402


@pytest.fixture
def scenario(tmp_path):
    """Writes a scenario and returns its path."""
    def write(text, name="scenario.yaml"):
        path = tmp_path / name
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path
    return write


@pytest.fixture
def capture(tmp_path):
    """A path for a capture, in a folder of its own so that litter shows."""
    (tmp_path / "out").mkdir()
    return tmp_path / "out/capture.pcapng"


@pytest.fixture(scope="session")
def system(tmp_path_factory):
    return compile_program("system", tmp_path_factory.mktemp("system"))


@pytest.fixture(scope="session")
def misuse(tmp_path_factory):
    return compile_program("misuse", tmp_path_factory.mktemp("misuse"))


@pytest.fixture(scope="module")
def browser():
    with start_browser() as driver:
        yield driver


@pytest.fixture
def report(browser, tmp_path):
    """Runs a command with --report, and opens the page."""
    def make(*arguments, **options):
        rdmasim(*arguments, "--report", tmp_path / "report.html", **options)
        return Page(browser, tmp_path / "report.html")
    return make
