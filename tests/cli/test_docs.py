"""The manual says what the program does."""
import re

import pytest

from program import ROOT, SHOWCASE, rdmasim

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


# A block with neither hosts nor traffic is a fragment.
EXAMPLES = [pytest.param(block, id=f"{page.stem}-{number}")
            for page in PAGES for number, block in enumerate(blocks(page, "yaml"), 1)
            if re.search("^(hosts|traffic):", block, re.M)]


def test_there_are_examples():
    assert EXAMPLES


@pytest.mark.parametrize("text", EXAMPLES)
def test_an_example_passes(scenario, text):
    assert "warning" not in rdmasim("run", scenario(text)).stdout


def test_the_readme_shows_real_output():
    assert rdmasim("run", SHOWCASE).stdout in blocks(ROOT / "README.md", "text")


@pytest.mark.parametrize("name, command", [("scenario-reference", "schema"), ("tables", "list")])
def test_a_generated_page_is_current(name, command):
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    assert page == rdmasim(command, "--markdown").stdout, "run ./dev format"
