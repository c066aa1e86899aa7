"""The installed program, its package, its man page and its completion."""
import json
import re
import shutil
import subprocess

import pytest

from program import LIBRARY, PATIENCE, RELEASE, ROOT, SCENARIOS, document, rdmasim

COMMANDS = ["run", "exec", "replay", "devices", "validate", "schema", "show", "check", "diff", "import",
            "test", "fuzz", "explore", "sweep", "merge", "list", "explain"]


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    parent = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", RELEASE.parent, "--prefix", parent / "first")
    return (parent / "first").rename(parent / "moved here")


def test_the_installed_program_finds_its_own_library(prefix, tmp_path):
    installed = {"binary": prefix / "bin/rdmasim", "cwd": tmp_path}
    listed = document("list", "scenarios", **installed)["scenarios"]
    assert {item["file"] for item in listed} == {
        str(prefix / "share/rdmasim/library" / path.relative_to(LIBRARY)) for path in SCENARIOS}
    assert document("run", "flows-from-a-table", **installed)["metrics"]["flows_completed"] == 3
    results = document("test", "--library", **installed)["scenarios"]
    assert [(result["verdict"], result["golden"]) for result in results] == [("pass", "same")] * len(listed)


def test_an_installed_profile_is_the_built_in_one(prefix):
    copy = prefix / "share/rdmasim/profiles/connectx3.yaml"
    assert document("run", "ping-pong", "--set", f"defaults.profile={copy}") == document("run", "ping-pong")


def test_the_installed_examples_build_and_run(prefix, tmp_path):
    shutil.copytree(prefix / "share/rdmasim/examples/programs", tmp_path, dirs_exist_ok=True)
    output_of("make", "-s", "lost_wakeup", cwd=tmp_path)
    rdmasim("run", tmp_path / "lost_wakeup.yaml", "--allow-exec", binary=prefix / "bin/rdmasim")


def test_the_installed_schema_is_the_programs(prefix):
    assert json.loads((prefix / "share/rdmasim/scenario.schema.json").read_text()) == document("schema")


def test_without_its_library_the_program_still_runs_files(tmp_path):
    alone = {"binary": shutil.copy(RELEASE, tmp_path)}
    rdmasim("run", LIBRARY / "workloads/ping-pong.yaml", **alone)
    assert "is not installed" in rdmasim("list", "scenarios", status=3, **alone).stderr


def test_the_package_depends_on_what_the_program_links(tmp_path):
    subprocess.run(["cpack", "--config", RELEASE.parent / "CPackConfig.cmake", "-B", tmp_path], check=True)
    package, = tmp_path.glob("*.deb")
    assert package.name.split("_")[:2] == rdmasim("--version").stdout.split()
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    for library in re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", RELEASE)):
        owners = {line.split(":")[0] for line in output_of("dpkg", "--search", f"*/{library}").splitlines()}
        assert owners & set(re.split("[ ,]", depends)), library
    output_of("dpkg-deb", "--extract", package, tmp_path / "root")
    rdmasim("run", "cm/lost-rtu", binary=tmp_path / "root/usr/bin/rdmasim", cwd=tmp_path)


def test_the_help_names_every_command():
    listed = rdmasim("--help").stdout.split("Subcommands:")[1]
    assert re.findall(r"^  (\w+)", listed, re.M) == COMMANDS


@pytest.mark.parametrize("words", [[], *([command] for command in COMMANDS)], ids=" ".join)
def test_every_help_has_an_example(words):
    assert " ".join(["Example: rdmasim", *words]) in rdmasim(*words, "--help").stdout


def test_the_man_page_has_every_flag(prefix):
    page = output_of("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/rdmasim.1")
    for command in COMMANDS:
        section = re.search(rf"^   {command}\b.*?Example: rdmasim {command}", page, re.M | re.S)[0]
        for flag in re.findall(r"^  (?:-\w,)?(--[\w-]+)", rdmasim(command, "--help").stdout, re.M):
            assert flag in section or flag == "--help"


@pytest.mark.parametrize("line, offers", [
    ("ex", ["exec", "explore", "explain"]),
    ("run --pc", ["--pcap"]),
    ("run --backend ", ["sim", "verbs", "wire"]),
    ("run --pcap c", []),
    ("run workloads/p", ["workloads/ping-pong", "workloads/poisson"]),
    ("list sc", ["scenarios"]),
    ("run $(touch${IFS}x)", []),
])
def test_completion(prefix, tmp_path, line, offers):
    script = """source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _rdmasim "$1"
                echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/rdmasim"
    words = [RELEASE, *line.split(" ")]
    assert output_of("bash", "-c", script, "bash", completion, *words, cwd=tmp_path).split() == offers
    assert not list(tmp_path.iterdir())


def test_the_completion_is_sound_bash(prefix):
    script = prefix / "share/bash-completion/completions/rdmasim"
    assert output_of("shellcheck", "--shell=bash", script, cwd=ROOT) == ""
