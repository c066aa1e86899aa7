"""The manual says what the program does."""
import os
import re
import shutil
import subprocess

import pytest

from program import PATIENCE, RELEASE, ROOT, rdmasim

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


# A block with no description is a fragment.
EXAMPLES = [pytest.param(block, id=f"{page.stem}-{number}")
            for page in PAGES for number, block in enumerate(blocks(page, "yaml"), 1)
            if block.startswith("description:")]


def test_there_are_examples():
    assert EXAMPLES


@pytest.mark.parametrize("text", EXAMPLES)
def test_an_example_passes(scenario, text):
    assert "warning" not in rdmasim("run", scenario(text)).stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.stem)
def test_the_commands_of_a_page_work_and_print_what_it_shows(page, tmp_path):
    environment = {**os.environ, "PATH": f"{RELEASE.parent}:{os.environ['PATH']}"}
    if "examples/programs" in page.read_text():
        shutil.copytree(ROOT / "examples/programs", tmp_path, dirs_exist_ok=True)
    to_save = re.findall(r"ave this as `(.+?)`:\n\n```yaml\n(.*?)^```", page.read_text(), re.M | re.S)
    for name, text in to_save:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    examples = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", page.read_text(), re.M | re.S)
    for commands, shown in examples:
        output = ""
        for command in commands.replace("\\\n", "").splitlines():
            done = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=environment, capture_output=True,
                                  text=True, timeout=PATIENCE)
            # Some are there to show a broken rule, a difference or a missed bound.
            shows_a_finding = done.returncode == 1 and (
                re.search("broke|differ", done.stdout, re.I) or "expected" in shown)
            assert done.returncode == 0 or shows_a_finding, f"{command}\n{done.stdout}{done.stderr}"
            output += done.stdout
        assert shown.removesuffix("\n") in output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in readme] == []


@pytest.mark.parametrize("name, command", [("scenario-reference", "schema"), ("tables", "list")])
def test_a_generated_page_is_current(name, command):
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    assert page == rdmasim(command, "--markdown").stdout, "run ./dev format"
