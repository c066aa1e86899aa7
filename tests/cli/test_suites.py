"""`test`: expectations, golden traces and JUnit."""
from xml.etree import ElementTree

import pytest

from program import LIBRARY, SCENARIOS, document, rdmasim

WRITE = """
    hosts:
      client: {steps: [connect: {to: server, port: 1}, write: {size: 9000, remote: server.buf, count: 3},
                       poll: {count: 3}, disconnect]}
      server: {steps: [mr: {name: buf, size: 1MiB}, accept: {port: 1}]}
    """


def outcomes(*arguments, **options):
    return [(each["verdict"], each["golden"])
            for each in document("test", *arguments, **options)["scenarios"]]


def test_the_library_keeps_to_its_golden_traces():
    assert outcomes(LIBRARY) == [("pass", "same")] * len(SCENARIOS)
    assert {path.with_suffix(".yaml") for path in LIBRARY.rglob("*.golden")} == set(SCENARIOS)


def test_a_golden_trace_is_written_kept_to_and_rewritten(scenario, tmp_path):
    scenario(WRITE)
    golden = tmp_path / "scenario.golden"
    assert outcomes(tmp_path) == [("pass", "none")] and not golden.exists()
    assert outcomes(tmp_path, "--update") == [("pass", "written")]
    lines = golden.read_text().splitlines()
    write = lines.index("client > server request: rc.WRITE size=9000 key=1 offset=0 packets=3 x3") + 1
    assert outcomes(tmp_path) == [("pass", "same")]

    scenario(WRITE.replace("9000", "9001"))
    assert f"scenario.golden:{write}:1: client > server request: expected rc.WRITE size=9000" in rdmasim(
        "test", tmp_path, status=1).stdout
    assert outcomes(tmp_path, "--update") == [("pass", "written")]
    assert outcomes(tmp_path) == [("pass", "same")]


@pytest.mark.parametrize("change, status", [
    ("seed: 9", 0), ("network: {delay: 50us}", 0), ("faults: [drop: {packet: cm.DREP, nth: 1}]", 1)])
def test_a_trace_is_compared_by_meaning(scenario, tmp_path, change, status):
    rdmasim("test", scenario(WRITE), "--update")
    rdmasim("test", scenario(WRITE + change), status=status)


def test_a_long_trace_stays_small_and_still_guards(scenario, tmp_path):
    storm = "traffic: [{pattern: connection_storm, to: h0, connections: 500}]"
    rdmasim("test", scenario(storm), "--update")
    assert (tmp_path / "scenario.golden").stat().st_size < 10_000
    rdmasim("test", scenario(storm))
    rdmasim("test", scenario(storm.replace("500", "501")), status=1)


def test_a_golden_trace_as_windows_saves_it(scenario, tmp_path):
    rdmasim("test", scenario(WRITE), "--update")
    golden = tmp_path / "scenario.golden"
    golden.write_bytes(b"\xef\xbb\xbf" + golden.read_bytes().replace(b"\n", b"\r\n"))
    assert outcomes(tmp_path) == [("pass", "same")]


@pytest.mark.parametrize("text, cause",
                         [("", "not a golden trace"), ("rdmasim golden trace, format 9", "format 1"),
                          ("rdmasim golden trace, format 1\n<<<<<<< HEAD", ":2:1: expected")])
def test_a_spoilt_golden_trace(scenario, tmp_path, text, cause):
    (tmp_path / "scenario.golden").write_text(text)
    assert cause in rdmasim("test", scenario(WRITE), status=2).stdout


def test_a_failing_run_leaves_its_golden_trace_alone(scenario, tmp_path):
    rdmasim("test", scenario(WRITE), "--update")
    before = (tmp_path / "scenario.golden").read_text()
    rdmasim("test", scenario(WRITE.replace("1MiB", "1")), "--update", status=1)
    assert (tmp_path / "scenario.golden").read_text() == before


def test_junit_and_any_number_of_threads(scenario, tmp_path):
    (tmp_path / "deep").mkdir()
    scenario(WRITE, "a.yaml")
    scenario(WRITE + "expect: {count: {cm.REQ: 2}}", 'deep/<b> & "c"\x01.yml')
    scenario("hosts: ]]>", "z.yaml")
    report = document("test", tmp_path, "--junit", tmp_path / "out.xml", "-j", "3", status=2)
    assert report == document("test", tmp_path, "-j", "1", status=2)
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[child.tag for child in case] for case in suite] == [[], ["failure"], ["error"]]
    assert suite[1].get("name").startswith('<b> & "c"') and "cm.REQ" in suite[1][0].get("message")


def test_nothing_to_run_is_an_error(tmp_path):
    assert "no .yaml" in rdmasim("test", tmp_path, status=2).stderr
    assert "no such file" in rdmasim("test", tmp_path / "none", status=2).stderr


def test_two_scenarios_cannot_share_a_golden_trace(scenario, tmp_path):
    scenario(WRITE, "a.yaml")
    scenario(WRITE, "a.yml")
    assert "share" in rdmasim("test", tmp_path, "--update", status=2).stderr


def test_a_profile_among_the_scenarios_is_not_taken_for_one(scenario, tmp_path):
    scenario("timing: {doorbell: 1us}", name="card.yaml")
    assert "profiles, but no scenario" in rdmasim("test", tmp_path, status=2).stderr
    scenario(WRITE + "defaults: {profile: ./card.yaml}")
    assert "1 of 1" in rdmasim("test", tmp_path).stdout
    scenario(WRITE + "timing: {doorbell: 1us}")
    assert "unknown scenario key 'timing'" in rdmasim("test", tmp_path, status=2).stdout
