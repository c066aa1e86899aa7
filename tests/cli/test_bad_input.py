"""Bad input and bad usage are status 2, with the place and the cause."""
import pytest

from program import SANITIZE, TOUR, document, rdmasim

LARGEST_FILE = 16 << 20


@pytest.mark.parametrize("text, line, column, cause", [
    ("", 1, 1, "empty"),
    ("seed: 1\nnetwrok: {}", 2, 1, "did you mean 'network'?"),
    ("seed: 1\nseed: 2", 2, 1, "duplicate key"),
    ("network: {delay: 5MB}", 1, 18, "unit of size"),
    ("traffic: [{from: h0, to: h9, size: 1}]", 1, 26, "unknown host 'h9'"),
    ("network: {topology: {fat_tree: {k: 3}}}", 1, 36, "even"),
])
def test_a_bad_scenario_is_refused_with_its_place(scenario, text, line, column, cause):
    path = scenario(text)
    done = rdmasim("run", path, status=2, binary=SANITIZE)
    assert done.stdout == ""
    assert done.stderr.startswith(f"{path}:{line}:{column}: ")
    assert cause in done.stderr
    result = document("run", path, status=2)
    error = result["error"]
    assert (result["format"], error["file"], error["line"], error["column"]) == (1, str(path), line, column)
    assert cause in error["message"]


@pytest.mark.parametrize("arguments, cause", [
    (["valdate", TOUR], "did you mean 'validate'?"),
    (["run"], "FILE"),
    (["run", "missing.yaml"], "No such file"),
    (["run", "."], "directory"),
    (["run", TOUR, "--fast"], "--fast"),
    (["run", TOUR, "--seed", "-1"], "whole number"),
    (["run", TOUR, "--set", "size"], "KEY=VALUE"),
    (["run", TOUR, "--set", "sise=1"], "did you mean 'size'?"),
    (["run", TOUR, "--set", "hosts.cleint.stack=illumos"], "did you mean 'client'?"),
    (["run", TOUR, "--show", "everything"], "everything"),
    (["run", TOUR, "--tap", "client"], "--pcap"),
    (["run", TOUR, "--pcap", "out.pcapng", "--tap", "sever"], "did you mean 'server'?"),
    (["list", "quirk"], "did you mean 'quirks'?"),
    (["explain", "RETRY_EXC_ER"], "did you mean 'RETRY_EXC_ERR'?"),
])
def test_bad_usage_is_refused(tmp_path, arguments, cause):
    done = rdmasim(*arguments, status=2, cwd=tmp_path)
    assert done.stdout == ""
    assert cause in done.stderr
    assert cause in document(*arguments, status=2, cwd=tmp_path)["error"]["message"]
    assert not list(tmp_path.iterdir())


def test_no_command_points_to_the_help():
    assert "--help" in rdmasim(status=2).stderr
    assert "validate" in rdmasim("--help").stdout


def test_a_file_may_reach_the_size_limit_but_not_pass_it(tmp_path):
    path = tmp_path / "large.yaml"
    largest = TOUR.read_bytes().ljust(LARGEST_FILE, b"#")
    path.write_bytes(largest)
    rdmasim("validate", path)
    path.write_bytes(largest + b"#")
    assert "limit of 16 MiB" in rdmasim("validate", path, status=2).stderr


def test_an_endless_file_is_refused():
    assert "limit of 16 MiB" in rdmasim("run", "/dev/zero", status=2).stderr
