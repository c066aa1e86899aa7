"""What version 1.0 took and wrote, later ones take and write. Folders and replays are tested elsewhere."""
import csv
import json
import shutil

import pytest

from program import FROZEN, document, rdmasim

SUITE = FROZEN / "suite"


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


@pytest.mark.parametrize("name", ["steps", "iwarp", "traffic"])
def test_a_result_keeps_its_fields(name):
    stored = json.loads((FROZEN / f"results/{name}.json").read_text())
    assert fields_of(stored) <= fields_of(document("run", SUITE / f"{name}.yaml"))


def test_tables_grow_only_at_the_end(tmp_path):
    rdmasim("run", SUITE / "traffic.yaml", "--flows", tmp_path / "flows.csv",
            "--series", tmp_path / "series.csv")
    rdmasim("sweep", SUITE / "traffic.yaml", "--vary", "size=1KiB,8KiB", "--out", tmp_path / "sweep")
    for stored, now in [("results/flows.csv", "flows.csv"), ("results/series.csv", "series.csv"),
                        ("sweep/results.csv", "sweep/results.csv"), ("sweep/means.csv", "sweep/means.csv")]:
        columns = header_of(FROZEN / stored)
        assert header_of(tmp_path / now)[:len(columns)] == columns


def test_a_stored_table_of_flows_can_be_played(scenario):
    played = scenario("network: {topology: {star: {hosts: 3}}}")
    result = document("run", played, "--set", "traffic=[csv: flows.csv]", cwd=FROZEN / "results")
    assert result["metrics"]["flows_completed"] == 4


def test_no_command_or_flag_goes_away():
    for line in (FROZEN / "flags.txt").read_text().splitlines():
        command, *flags = line.split()
        assert set(flags) <= set(rdmasim(command, "--help").stdout.replace(",", " ").split())


def test_no_scenario_key_goes_away():
    def keys_in(schema):
        if isinstance(schema, list):
            return [keys for inner in schema for keys in keys_in(inner)]
        if not isinstance(schema, dict):
            return []
        return [set(schema.get("properties", {})), *keys_in(list(schema.values()))]

    maps = keys_in(document("schema"))
    for line in (FROZEN / "keys.txt").read_text().splitlines():
        assert any(set(line.split()) <= keys for keys in maps), line
