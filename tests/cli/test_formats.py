"""What a release took and wrote, later ones do too. Replays and 1.0's folders are tested elsewhere."""
import csv
import json
import shutil

import pytest

from program import FROZEN, document, rdmasim

SUITE = FROZEN / "suite"
SECOND = FROZEN / "2.0"
each_release = pytest.mark.parametrize("release", [FROZEN, SECOND], ids=["1.0", "2.0"])


def fields_of(value, path=""):
    """Each field's path, with the kind of its value."""
    if isinstance(value, dict):
        return {field for key, inner in value.items() for field in fields_of(inner, f"{path}/{key}")}
    if isinstance(value, list):
        return {field for inner in value for field in fields_of(inner, f"{path}/*")}
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


def header_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return next(csv.reader(file))


def test_stored_scenarios_pass_and_match_their_golden_traces():
    results = document("test", SUITE, FROZEN / "long-traces")["scenarios"]
    assert [(result["verdict"], result["golden"]) for result in results] == [("pass", "same")] * 5


def test_stored_traces_with_losses_and_ties_still_match_and_guard(scenario, tmp_path):
    stored = FROZEN / "losses-and-ties"
    assert [result["golden"] for result in document("test", stored)["scenarios"]] == ["same"] * 4
    shutil.copy(stored / "lossy-priority.golden", tmp_path / "scenario.golden")
    changed = (stored / "lossy-priority.yaml").read_text().replace("256KB", "200KB")
    assert document("test", scenario(changed), status=1)["scenarios"][0]["golden"] == "differs"


def test_an_abridged_trace_of_format_1_still_guards(scenario, tmp_path):
    stored = FROZEN / "long-traces"
    shutil.copy(stored / "storm.golden", tmp_path / "scenario.golden")
    changed = (stored / "storm.yaml").read_text() + "seed: 77\n"
    assert document("test", scenario(changed), status=1)["scenarios"][0]["golden"] == "differs"


def test_stored_traces_of_format_2_match_and_guard(scenario, tmp_path):
    results = document("test", SECOND / "suite", "--allow-exec")["scenarios"]
    assert [(result["verdict"], result["golden"]) for result in results] == [("pass", "same")] * 4
    shutil.copy(SECOND / "suite/atomics.golden", tmp_path / "scenario.golden")
    changed = (SECOND / "suite/atomics.yaml").read_text().replace("add: 5", "add: 6")
    assert document("test", scenario(changed), status=1)["scenarios"][0]["golden"] == "differs"


@each_release
def test_a_result_keeps_its_fields(release):
    stored = sorted((release / "results").glob("*.json"))
    assert stored
    for path in stored:
        now = document("run", release / f"suite/{path.stem}.yaml", "--allow-exec")
        assert fields_of(json.loads(path.read_text())) <= fields_of(now)


@each_release
def test_tables_grow_only_at_the_end(release, tmp_path):
    traffic = release / "suite/traffic.yaml"
    rdmasim("run", traffic, "--flows", tmp_path / "flows.csv", "--series", tmp_path / "series.csv")
    rdmasim("sweep", traffic, "--vary", "size=1KiB,8KiB", "--out", tmp_path / "sweep")
    for stored, now in [("results/flows.csv", "flows.csv"), ("results/series.csv", "series.csv"),
                        ("sweep/results.csv", "sweep/results.csv"), ("sweep/means.csv", "sweep/means.csv")]:
        columns = [name for name in header_of(release / stored) if name != "flow_table"]
        assert header_of(tmp_path / now)[:len(columns)] == columns


def test_a_stored_sweep_keeps_its_means_and_its_flows(tmp_path):
    stored = shutil.copytree(SECOND / "sweep", tmp_path / "stored")
    summary = document("merge", stored, "--out", tmp_path / "merged")
    assert summary["points"] == json.loads((stored / "summary.json").read_text())["points"]
    for name in "00000-0.csv", "00001-0.csv":
        assert (tmp_path / "merged/flows" / name).read_text() == (stored / "flows" / name).read_text()


def test_a_stored_campaign_of_programs_merges_and_its_failure_still_fails(tmp_path):
    stored = shutil.copytree(SECOND / "campaign", tmp_path / "stored")
    failure, = document("merge", stored, "--out", tmp_path / "merged", status=1)["failures"]
    assert failure["rule"] == "cm.rtu-not-repeated"
    assert failure["rule"] in rdmasim("run", stored / failure["file"], "--allow-exec", status=1).stdout


def test_a_stored_table_of_flows_can_be_played(scenario):
    played = scenario("network: {topology: {star: {hosts: 3}}}")
    result = document("run", played, "--set", "traffic=[csv: flows.csv]", cwd=FROZEN / "results")
    assert result["metrics"]["flows_completed"] == 4


@each_release
def test_no_command_or_flag_goes_away(release):
    for line in (release / "flags.txt").read_text().splitlines():
        command, *flags = line.split()
        assert set(flags) <= set(rdmasim(command, "--help").stdout.replace(",", " ").split())


@each_release
def test_no_scenario_key_goes_away(release):
    def keys_in(schema):
        if isinstance(schema, list):
            return [keys for inner in schema for keys in keys_in(inner)]
        if not isinstance(schema, dict):
            return []
        return [set(schema.get("properties", {})), *keys_in(list(schema.values()))]

    maps = keys_in(document("schema"))
    for line in (release / "keys.txt").read_text().splitlines():
        assert any(set(line.split()) <= keys for keys in maps), line
