"""`sweep`: its grid, its tables, and what it shares with campaigns."""
import csv
import json
import os
import shutil
import signal
import statistics
import subprocess
import time

import pytest

from campaigns import contents
from program import FROZEN, PATIENCE, RELEASE, document, rdmasim

LOSSY = """
    params: {size: 256KiB, loss: 2%, connections: 0}
    network: {path_mtu: 1024}
    traffic: [{from: h0, to: h1, size: "${size}", qp: {timeout: 4}}]
    faults: [{drop: {packet: rc.WRITE, probability: "${loss}"}}]
"""
GRID = ["--vary", "size=64KiB,256KiB", "--vary", "network.recovery=go_back_n,selective_repeat",
        "--seeds", "3"]


@pytest.fixture
def sweep(scenario, tmp_path):
    def run(*flags, out="out", name="results.csv", **options):
        rdmasim("sweep", scenario(LOSSY), *flags, "--out", tmp_path / out, **options)
        with (tmp_path / out / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))
    return run


def test_each_row_is_what_run_gives(sweep, scenario):
    rows = sweep(*GRID, "--set", "loss=1%", "--seed", "7")
    assert [(row["size"], row["network.recovery"], row["seed"]) for row in rows] == [
        (size, recovery, seed) for size in ("64KiB", "256KiB")
        for recovery in ("go_back_n", "selective_repeat") for seed in "789"]
    for row in rows:
        alone = document("run", scenario(LOSSY), "--set", "loss=1%", "--set", f"size={row['size']}", "--set",
                         f"network.recovery={row['network.recovery']}", "--seed", row["seed"])
        assert row["verdict"] == alone["verdict"]
        sampled = {name: value for name, value in alone["metrics"].items()
                   if name not in alone["metrics_without_samples"]}
        assert {name: float(row[name]) for name in alone["metrics"] if row[name]} == sampled
        assert row["setup_p50_ns"] == ""


def test_means_have_students_interval(sweep):
    values = [float(row["goodput_gbps"]) for row in sweep("--seeds", "5")]
    [means] = sweep("--seeds", "5", name="means.csv")
    assert len(set(values)) > 1
    assert float(means["goodput_gbps"]) == pytest.approx(statistics.mean(values))
    interval = 2.776 * statistics.stdev(values) / 5 ** 0.5
    assert float(means["goodput_gbps_ci95"]) == pytest.approx(interval, rel=1e-3)


@pytest.mark.parametrize("key, given, values", [
    ("size", "1..4", ["1", "2", "3", "4"]),
    ("size", "512..4KiB*2,1MB", ["512B", "1KiB", "2KiB", "4KiB", "1MB"]),
    ("network.delay", "500ns..2us+500ns", ["500ns", "1us", "1500ns", "2us"]),
    ("network.rate", "25Gbps..100Gbps*2,HDR", ["25Gbps", "50Gbps", "100Gbps", "HDR"]),
    ("loss", "0.01%..1%*10", ["0.01%", "0.1%", "1%"]),
    ("loss", "0..0.03+0.01", ["0", "0.01", "0.02", "0.03"]),
    ("network.pfc", "[],[3, 4],true", ["[]", "[3, 4]", "true"]),
    ("network.topology", "direct,{star: {hosts: 3}}", ["direct", "{star: {hosts: 3}}"]),
    ("seed", "5,9", ["5", "9"]),
])
def test_lists_and_ranges(sweep, key, given, values):
    assert [row[key] for row in sweep("--vary", f"{key}={given}")] == values


def test_a_parameter_does_not_hide_a_metric(sweep):
    [row] = sweep("--vary", "connections=5")
    assert (row["params.connections"], row["connections"]) == ("5", "0")


def test_a_failed_point_is_a_row_with_its_reason(sweep):
    rows = sweep("--vary", "loss=100%,200%,0", status=1)
    assert [row["verdict"] for row in rows] == ["fail", "fail", "pass"]
    assert rows[0]["reason"].startswith(
        "scenario.yaml:3:11: the flow from h0 to h1: expected SUCCESS, got RETRY_EXC")
    assert "--vary loss=200%: probability: '200%' is out of range" in rows[1]["reason"]
    assert (rows[0]["qp_errors"], rows[1]["qp_errors"], rows[2]["reason"]) == ("1", "", "")


def test_values_stay_text(sweep):
    rows = sweep("--vary", """description=plain,"=1+1","@x, \\"y\\"","-2","a\\nb\\e[0m" """)
    assert [row["description"] for row in rows][:4] == ["plain", "'=1+1", '\'@x, "y"', "'-2"]
    assert rows[4]["description"].isprintable()


@pytest.mark.parametrize("flags, message", [
    (["--vary", "sise=1,2"], "--vary sise=1: unknown parameter or key 'sise'; did you mean 'size'?"),
    (["--vary", "network.rte=1,2"], "did you mean 'rate'?"),
    (["--vary", "size"], "expected KEY=A,B,C"),
    (["--vary", "size="], "it needs at least one value"),
    (["--vary", "size=1,1"], "'1' is given twice"),
    (["--vary", "size=1", "--vary", "size=2"], "'size' is varied twice"),
    (["--vary", "size=1KiB..4KiB"], "is no range"),
    (["--vary", "size=8..1"], "does not rise"),
    (["--vary", "size=0..8*2"], "does not rise"),
    (["--vary", "size=1..1000", "--seeds", "101"], "more than 100000 runs"),
    (["--vary", "size=[1"], "--vary size=[1: "),
])
def test_a_bad_grid_writes_nothing(scenario, tmp_path, flags, message):
    assert message in rdmasim("sweep", scenario(LOSSY), *flags, "--out", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_threads_shards_and_later_seeds_all_give_the_same_folder(sweep, tmp_path):
    sweep(*GRID, "-j", "1", out="one")
    sweep(*GRID, "-j", "4", out="four")
    sweep(*GRID[:-1], "1", out="later")
    sweep(*GRID, out="later")
    for index in range(5):
        sweep(*GRID, "--shard", f"{index}/5", out=f"shard-{index}")
    rdmasim("merge", *sorted(tmp_path.glob("shard-*"), reverse=True), "--out", tmp_path / "merged")
    for other in "four", "later", "merged":
        assert contents(tmp_path / other) == contents(tmp_path / "one")


def test_merge_names_missing_and_foreign_shards(sweep, tmp_path):
    sweep(*GRID, "--shard", "0/2", out="a")
    sweep(*GRID, "--shard", "1/2", "--set", "loss=0", out="b")
    merge = ["merge", "--out", tmp_path / "merged", tmp_path / "a"]
    assert "a shard is missing: 1/2" in rdmasim(*merge, status=2).stderr
    assert "foreign: it has a different --set" in rdmasim(*merge, tmp_path / "b", status=2).stderr


def test_a_folder_with_other_results_is_left_alone(sweep, scenario, tmp_path):
    (tmp_path / "card.yaml").write_text("timing: {doorbell: 1us}")
    card = ["--set", f"defaults.profile={tmp_path / 'card.yaml'}"]
    sweep(*card)
    before = contents(tmp_path / "out")
    command = ["sweep", scenario(LOSSY), *card, "--out", tmp_path / "out"]
    assert "a different --vary" in rdmasim(*command, "--vary", "size=1", status=2).stderr
    (tmp_path / "card.yaml").write_text("timing: {doorbell: 2us}")
    assert "a different file named in the scenario" in rdmasim(*command, status=2).stderr
    assert contents(tmp_path / "out") == before
    (tmp_path / "out/campaign.json").unlink()
    assert "would overwrite this" in rdmasim(*command, status=2).stderr


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_it_goes_on_from_where_it_was_stopped(sweep, scenario, tmp_path, how):
    flags = ["--set", "size=8MB", "--seeds", "100", "-j", "1"]
    with subprocess.Popen([RELEASE, "sweep", scenario(LOSSY), *flags, "--out", tmp_path / "out"],
                          stdout=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + PATIENCE
        while not (tmp_path / "out/runs/00000-1.json").exists() and time.monotonic() < deadline:
            time.sleep(0.002)
        process.send_signal(how)
    written = (tmp_path / "out/runs/00000-0.json").stat().st_mtime_ns
    sweep(*flags)
    sweep(*flags, out="whole")
    assert (tmp_path / "out/runs/00000-0.json").stat().st_mtime_ns == written
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_stored_folder_still_opens(tmp_path):
    stored = FROZEN / "sweep"
    summary = document("merge", shutil.copytree(stored, tmp_path / "stored"), "--out", tmp_path / "out")
    stored_points = json.loads((stored / "summary.json").read_text())["points"]
    for now, then in zip(summary["points"], stored_points, strict=True):
        assert now["values"] == then["values"]
        # Version 1.0 gave a metric without samples the mean 0.
        changed = {name for name, mean in then["metrics"].items() if now["metrics"].get(name) != mean}
        assert changed == {name for name in then["metrics"] if name.startswith(("round_trip", "setup_"))}
    assert "Peak queue, switch0 to h0" in (tmp_path / "out/report.html").read_text()


def test_each_runs_flows_can_be_kept(sweep, scenario, tmp_path):
    rows = sweep("--vary", "loss=1%,200%,100%", "--seeds", "2", "--keep-flows", status=1)
    assert [row["flow_table"] for row in rows] == [
        "flows/00000-0.csv", "flows/00000-1.csv", "", "", "flows/00002-0.csv", "flows/00002-1.csv"]
    assert len(contents(tmp_path / "out/flows")) == 4
    for row in rows[:2] + rows[4:]:
        rdmasim("run", scenario(LOSSY), "--set", f"loss={row['loss']}", "--seed", row["seed"],
                "--flows", tmp_path / "alone.csv", status=None)
        assert (tmp_path / "out" / row["flow_table"]).read_bytes() == (tmp_path / "alone.csv").read_bytes()


def test_kept_flows_are_the_same_under_slurm_and_when_asked_for_later(sweep, scenario, tmp_path):
    sweep(*GRID, "--keep-flows", out="one")
    assert "flow_table" not in sweep(*GRID, out="later")[0]
    assert "INCOMPLETE" in rdmasim("sweep", scenario(LOSSY), *GRID, "--keep-flows", "--time", "1ns",
                                   "--out", tmp_path / "later", status=4).stdout
    sweep(*GRID, "--keep-flows", out="later")
    (tmp_path / "later/flows/00001-2.csv").unlink()
    sweep(*GRID, "--keep-flows", out="later")
    sweep(*GRID, out="later")
    assert contents(tmp_path / "later") == contents(tmp_path / "one")

    scenario("#!/bin/sh\necho 41", "sbatch").chmod(0o755)
    rdmasim("sweep", scenario(LOSSY), *GRID, "--keep-flows", "--slurm", "--shards", "2",
            "--out", tmp_path / "slurm", env={"PATH": str(tmp_path)})
    for script, index in ("shard.sh", "0"), ("shard.sh", "1"), ("merge.sh", ""), ("merge.sh", ""):
        subprocess.run(["sh", script], cwd=tmp_path / "slurm/slurm", check=True, stdout=subprocess.DEVNULL,
                       env={**os.environ, "SLURM_ARRAY_TASK_ID": index}, timeout=PATIENCE)
    shutil.rmtree(tmp_path / "slurm/slurm")
    assert contents(tmp_path / "slurm") == contents(tmp_path / "one")


def test_keeping_flows_destroys_no_file_of_the_users(sweep, tmp_path):
    flows = tmp_path / "out/flows"
    flows.mkdir(parents=True)
    (flows / "00000-0.csv").write_text("mine")
    (flows / "notes.csv").write_text("notes")
    (tmp_path / "linked.csv").write_text("linked")
    (flows / "00000-1.csv").symlink_to(tmp_path / "linked.csv")
    sweep("--seeds", "2", "--keep-flows")
    assert contents(tmp_path / "out/kept") == {"00000-0.csv": b"mine", "00000-1.csv": b"linked"}
    assert (flows / "notes.csv").read_text() == "notes" and (tmp_path / "linked.csv").read_text() == "linked"

    (flows / "00000-0.csv").write_text("edited")
    sweep("--seeds", "3", "--keep-flows")
    assert (flows / "00000-0.csv").read_text() == "edited"
    sweep("--seeds", "3", "--keep-flows", out="other")
    assert "kept as" in rdmasim("merge", tmp_path / "other", "--out", tmp_path / "out").stderr
    assert (tmp_path / "out/kept/00000-0-2.csv").read_text() == "edited"
    assert contents(flows) == {**contents(tmp_path / "other/flows"), "notes.csv": b"notes"}
