"""`--slurm` against Slurm itself."""
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from lab.cluster import Cluster
from lab.guest import PROJECT

RDMASIM = PROJECT / "build/release/rdmasim"
FLAWED = [PROJECT / "scenarios/library/cm/lost-rtu.yaml", "--set", "faults=[]",
          "--set", "hosts.client.quirks=[cm.ignores-duplicate-rep]"]


@pytest.fixture(scope="module")
def cluster():
    if os.geteuid() != 0:
        pytest.skip("Slurm's daemons and their namespaces need root")
    with tempfile.TemporaryDirectory(prefix="rdmasim-slurm-") as folder:
        made = Cluster(Path(folder))
        try:
            made.finish_starting()
            yield made
        finally:
            made.stop()


def results(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*")
            if path.is_file() and path.relative_to(folder).parts[0] != "slurm"}


def submit(cluster, *arguments):
    done = cluster.run(RDMASIM, *arguments, "--slurm", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("search", [["fuzz", "--runs", "1000", "--mutate"], ["explore", "--max-faults", "2"]],
                         ids=lambda search: search[0])
def test_the_cluster_writes_what_one_machine_does(cluster, tmp_path, search):
    # Slurm reads %a in the name of a log as the index of a job in its array.
    out = tmp_path / "it's 100%a campaign"
    submit(cluster, *search, *FLAWED, "--shards", "3", "--out", out)
    cluster.finish_jobs()
    assert "FAIL: 1 distinct failure" in (out / "slurm/merge.log").read_text()
    alone = subprocess.run([RDMASIM, *search, *FLAWED, "--out", tmp_path / "alone"], capture_output=True)
    assert alone.returncode == 1 and results(out) == results(tmp_path / "alone")


def test_the_cluster_sweeps_as_one_machine_does(cluster, tmp_path):
    sweep = ["sweep", "flows-from-a-table", "--vary", "network.delay=1us..4us+1us", "--seeds", "2"]
    submit(cluster, *sweep, "--shards", "3", "--out", tmp_path / "cluster")
    cluster.finish_jobs()
    assert "PASS: 8 runs passed" in (tmp_path / "cluster/slurm/merge.log").read_text()
    subprocess.run([RDMASIM, *sweep, "--out", tmp_path / "alone"], capture_output=True, check=True)
    assert results(tmp_path / "cluster") == results(tmp_path / "alone")


def test_a_cancelled_shard_is_named_and_submitting_again_finishes_the_campaign(cluster, tmp_path):
    arguments = ["fuzz", *FLAWED, "--runs", "200", "--shards", "2", "--out", tmp_path]
    jobs = submit(cluster, *arguments, "--sbatch=--hold")
    array = jobs["array_job"]
    assert cluster.run("scancel", f"{array}_1").returncode == 0
    assert cluster.run("scontrol", "release", f"{array}_0,{jobs['merge_job']}").returncode == 0
    cluster.finish_jobs()
    assert "shard-1" in (tmp_path / "slurm/merge.log").read_text()
    assert not (tmp_path / "summary.json").exists()
    submit(cluster, *arguments)
    cluster.finish_jobs()
    assert json.loads((tmp_path / "summary.json").read_text())["runs"] == 200


def test_more_shards_than_an_array_holds_give_the_same_result(cluster, tmp_path):
    search = ["fuzz", *FLAWED, "--runs", "1000"]
    assert cluster.run("sbatch", "--array=0-4", "--wrap=true").returncode != 0
    assert submit(cluster, *search, "--shards", "8", "--out", tmp_path / "cluster")["shards"] == 4
    cluster.finish_jobs()
    subprocess.run([RDMASIM, *search, "--out", tmp_path / "alone"], capture_output=True)
    assert "FAIL: 1 distinct failure" in (tmp_path / "cluster/slurm/merge.log").read_text()
    assert results(tmp_path / "cluster") == results(tmp_path / "alone")


@pytest.mark.parametrize("throttle, overlaps", [([], True), (["--throttle", "1"], False)])
def test_a_throttle_keeps_shards_from_running_at_once(cluster, tmp_path, throttle, overlaps):
    jobs = submit(cluster, "fuzz", *FLAWED, "--time", "4s", "--shards", "2", "-j", "1", *throttle,
                  "--out", tmp_path)
    cluster.finish_jobs()
    shards = cluster.run("scontrol", "--oneliner", "show", "job", jobs["array_job"]).stdout.splitlines()
    first, second = sorted(re.search(r"StartTime=(\S+) EndTime=(\S+)", shard).groups() for shard in shards)
    assert (second[0] < first[1]) == overlaps
    assert (tmp_path / "summary.json").exists()


def test_what_slurm_refuses_is_passed_on(cluster, tmp_path):
    done = cluster.run(RDMASIM, "fuzz", *FLAWED, "--slurm", "--sbatch=--partition=none", "--out", tmp_path)
    assert done.returncode == 3 and "invalid partition" in done.stderr
