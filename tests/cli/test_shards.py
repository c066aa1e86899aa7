"""`--shard`, `merge` and the scripts of `--slurm`. The lab has the test against Slurm itself."""
import json
import os
import shutil
import subprocess

import pytest

from campaigns import FLAWED, RULE, SOUND, contents
from program import FROZEN, PATIENCE, RELEASE, SANITIZE, document, rdmasim

FUZZ = ["fuzz", *FLAWED, "--runs", "301", "--lanes", "7", "--mutate"]
EXPLORE = ["explore", *FLAWED, "--max-faults", "2", "--delays", "1ms,5s"]


def run_shard(search, shard, folder):
    done = subprocess.run([RELEASE, *search, "--shard", shard, "--out", folder], capture_output=True,
                          timeout=PATIENCE)
    assert done.returncode in (0, 1, 4), done.stderr
    return folder


def run_shards(search, count, parent):
    return [run_shard(search, f"{index}/{count}", parent / f"shard-{index}") for index in range(count)]


@pytest.fixture
def shards(tmp_path):
    return run_shards(FUZZ, 3, tmp_path)


@pytest.fixture
def refusal(tmp_path):
    def merge(*folders):
        message = rdmasim("merge", *folders, "--out", tmp_path / "merged", status=2).stderr
        assert not (tmp_path / "merged").exists()
        return message
    return merge


@pytest.mark.parametrize("count", [1, 3, 7])
@pytest.mark.parametrize("search", [FUZZ, EXPLORE], ids=lambda search: search[0])
def test_merged_shards_are_what_one_machine_writes(tmp_path, search, count):
    whole = document(*search, "--out", tmp_path / "whole", status=1)
    folders = reversed(run_shards(search, count, tmp_path))
    assert document("merge", *folders, "--out", tmp_path / "merged", status=1, binary=SANITIZE) == whole
    assert contents(tmp_path / "merged") == contents(tmp_path / "whole")


def test_a_merge_without_failures_passes(tmp_path):
    folders = run_shards(["fuzz", *SOUND, "--runs", "50"], 8, tmp_path)
    summary = document("merge", *folders, "--out", tmp_path / "merged")
    assert (summary["verdict"], summary["runs"]) == ("pass", 50)


def test_missing_shards_are_named(shards, refusal):
    assert "a shard is missing: 1/3" in refusal(shards[0], shards[2])
    assert "shards are missing: 0/3 and 2/3" in refusal(shards[1])


@pytest.mark.parametrize("search, shard, difference", [
    ([*FUZZ, "--seed", "2"], "2/3", "--seed"),
    ([*FUZZ, "--set", "network.delay=2us"], "2/3", "scenario"),
    (["fuzz", *FLAWED, "--runs", "300", "--lanes", "7", "--mutate"], "2/3", "--runs"),
    (FUZZ, "2/4", "number of shards"),
    (EXPLORE, "2/3", "command"),
])
def test_a_foreign_shard_is_named(tmp_path, shards, refusal, search, shard, difference):
    message = refusal(*shards[:2], run_shard(search, shard, tmp_path / "stranger"))
    assert "stranger" in message and f"this shard is foreign: it has a different {difference}" in message


def test_a_shard_given_twice_and_a_folder_that_is_none(tmp_path, shards, refusal):
    assert "shard 1/3 is given twice" in refusal(*shards, shards[1])
    assert "no campaign's folder" in refusal(*shards, tmp_path)


@pytest.mark.parametrize("lost, cause", [("summary.json", "shard 1/3 has not finished"),
                                         ("lanes/0004.json", "0004.json")])
def test_a_shard_that_lacks_a_file(shards, refusal, lost, cause):
    (shards[1] / lost).unlink()
    assert cause in refusal(*shards)


@pytest.mark.parametrize("field", ["complete", "failures", "rule", "faults", "capture", "steps"])
def test_a_summary_that_lacks_a_field_never_crashes_the_merge(tmp_path, field):
    folder, = run_shards(FUZZ, 1, tmp_path)
    summary = folder / "summary.json"
    summary.write_text(summary.read_text().replace(f'"{field}":', '"other":'))
    error = document("merge", folder, "--out", tmp_path / "merged", status=2, binary=SANITIZE)["error"]
    assert error["file"] == str(summary) and "damaged" in error["message"]


def test_a_merge_does_not_overwrite_a_campaign_that_has_got_further(tmp_path, shards):
    further = tmp_path / "further"
    rdmasim("fuzz", *FLAWED, "--runs", "400", "--lanes", "7", "--mutate", "--out", further, status=1)
    before = contents(further)
    assert "more runs" in rdmasim("merge", *shards, "--out", further, status=2).stderr
    assert contents(further) == before


def test_a_frozen_campaign_merges_and_goes_on_and_its_failure_still_fails(tmp_path):
    frozen = shutil.copytree(FROZEN / "campaign", tmp_path / "frozen")
    failure, = document("merge", frozen, "--out", tmp_path / "merged", status=1)["failures"]
    assert failure["rule"] == RULE
    assert RULE in rdmasim("run", frozen / failure["file"], status=1).stdout
    (tmp_path / "again.yaml").write_text(json.loads((frozen / "campaign.json").read_text())["scenario"])
    summary = document("fuzz", tmp_path / "again.yaml", "--lanes", "1", "--runs", "50", "--out", frozen,
                       status=1)
    assert summary["runs"] == 50 and summary["failures"][0]["first_run"] == failure["first_run"]


@pytest.fixture
def with_sbatch(tmp_path):
    """An environment whose only program is an sbatch with this body."""
    def make(body):
        program = tmp_path / "bin/sbatch"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\n{body}\n")
        program.chmod(0o755)
        return {**os.environ, "PATH": str(program.parent)}
    return make


@pytest.mark.parametrize("search", [FUZZ, EXPLORE], ids=lambda search: search[0])
def test_the_slurm_scripts_run_the_campaign_whatever_its_files_are_called(tmp_path, with_sbatch, search):
    hostile = "-a b'; touch planted; '$(touch planted)`touch planted`\"\n#SBATCH -x"
    arguments = [search[0], shutil.copy(search[1], tmp_path / f"{hostile}.yaml"), *search[2:]]
    out = tmp_path / hostile
    calls = tmp_path / "calls"
    jobs = document(*arguments, "--slurm", "--shards", "2", "--sbatch=--comment=a b", "--out", out,
                    env=with_sbatch(f"printf '%s\\0' \"$@\" >>'{calls}'; echo '41;cluster'"))
    assert (jobs["array_job"], jobs["shards"]) == ("41", 2)
    words = calls.read_text().split("\0")
    assert {"--array=0-1", "--dependency=afterany:41", f"--chdir={out}/slurm"} <= set(words)
    assert words.count("--comment=a b") == 2
    for index in "01":
        subprocess.run(["sh", "shard.sh"], cwd=out / "slurm", check=True, stdout=subprocess.DEVNULL,
                       env={**os.environ, "SLURM_ARRAY_TASK_ID": index}, timeout=PATIENCE)
    assert subprocess.run(["sh", "merge.sh"], cwd=out / "slurm", stdout=subprocess.DEVNULL).returncode == 1
    assert list(tmp_path.rglob("planted")) == []
    shutil.rmtree(out / "slurm")
    rdmasim(*arguments, "--out", tmp_path / "whole", status=1)
    assert contents(out) == contents(tmp_path / "whole")


def test_sbatch_refuses_or_is_missing(tmp_path, with_sbatch):
    arguments = [*FUZZ, "--slurm", "--shards", "2", "--out", tmp_path / "out"]
    assert "cannot run sbatch" in rdmasim(*arguments, status=3, env={"PATH": str(tmp_path)}).stderr
    message = rdmasim(*arguments, status=3, env=with_sbatch("echo no such partition >&2; exit 1")).stderr
    assert "no such partition" in message and "sbatch did not take" in message


def test_slurm_is_not_given_a_folder_that_it_would_misread(tmp_path, with_sbatch):
    done = rdmasim(*FUZZ, "--slurm", "--shards", "2", "--out", tmp_path / "a\\b", status=2,
                   env=with_sbatch(""))
    assert "backslash" in done.stderr


@pytest.mark.parametrize("configuration, shards", [
    ("MaxArraySize            = 5", 5), ("MaxArraySize = 4001", 2000), (None, 1001),
    ("MaxArraySize = 4001\nSchedulerParameters     = defer,max_array_tasks=70", 70)])
def test_an_array_keeps_within_the_clusters_limit(tmp_path, with_sbatch, configuration, shards):
    calls = tmp_path / "calls"
    environment = with_sbatch(f"echo \"$@\" >>'{calls}'; echo 41")
    if configuration:
        (tmp_path / "bin/scontrol").write_text(f"#!/bin/sh\necho '{configuration}'\n")
        (tmp_path / "bin/scontrol").chmod(0o755)
    done = rdmasim("fuzz", "rc/tour", "--lanes=2000", "--slurm", "--shards=2000", "--throttle=3",
                   "--out", tmp_path / "out", env=environment)
    array, merge = calls.read_text().splitlines()
    assert f"--array=0-{shards - 1}%3 " in array and "--array" not in merge
    assert f'/{shards}"' in (tmp_path / "out/slurm/shard.sh").read_text()
    assert ("warning" in done.stderr) == (shards < 2000)


def test_an_array_of_ones_own_is_refused(tmp_path, with_sbatch):
    done = rdmasim(*FUZZ, "--slurm", "--shards=2", "--sbatch=--array=0-1%1", "--out", tmp_path / "out",
                   status=2, env=with_sbatch("echo 41"))
    assert "--throttle" in done.stderr
