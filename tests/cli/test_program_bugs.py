"""Programs' bugs are found and named, and searches over programs are safe to run."""
import re
import shutil
import subprocess

import pytest

from compiled import execute, only_violation
from program import ROOT, SANITIZE, document, rdmasim

EXAMPLES = ROOT / "examples/programs"
RPING = """
    hosts:
      server: {steps: [exec: {command: rping -s -C 2}]}
      client: {steps: [sleep: 100ms, exec: {command: rping -c -a server -C 2}]}
    """


def test_sound_use_breaks_no_rule(misuse):
    assert execute(f"{misuse} behave")["programs"][0]["stdout"] == "success\nreal bytes\n"


@pytest.mark.parametrize("case, rule, detail", [
    ("change_buffer", "verbs.buffer-changed-in-flight", "65536 bytes at 0x"),
    ("unmap_region", "verbs.unmapped-while-registered", "65536 bytes at 0x"),
    ("overrun_cq", "verbs.cq-overrun", "made for 2 completions"),
    ("leave_event_unacknowledged", "verbs.unacknowledged-events", "ibv_destroy_cq"),
    ("poll_dead_qp", "program.hung", r"ibv_poll_cq for a completion on CQ \d+; its QP .* in ERR since frame"),
])
def test_misuse_of_verbs(misuse, case, rule, detail):
    found = only_violation(execute(f"{misuse} {case}", status=1))
    assert found[0] == rule and re.search(detail, found[1])


@pytest.mark.parametrize("case, rule, detail", [
    ("crash", "program.crashed", r"SIGSEGV at system\+0x.*address 0x10.*getpid\)"),
    ("deadlock", "program.hung", "waits in futex"),
    ("count_for_ever", "program.hung", r"never yields, in a loop at system\+0x"),
])
def test_crashes_and_hangs(system, scenario, case, rule, detail):
    path = scenario(f"hosts: {{h: {{steps: [exec: {{command: {system} {case}, compute_limit: 300ms}}]}}}}")
    found = only_violation(document("run", path, "--allow-exec", status=1))
    assert found[0] == rule and re.search(detail, found[1])


def test_a_refused_verb_says_why_in_the_ladder(misuse):
    ladder = rdmasim("exec", f"{misuse} destroy_busy_cq").stdout
    assert re.search("ibv_destroy_cq fails with EBUSY: .*still used", ladder)


@pytest.mark.parametrize("name, rule, fault", [("lost_wakeup", "program.hung", "thread_order"),
                                               ("early_message", "program.crashed", "cm.RTU"),
                                               ("ignored_error", "program.hung", "link_down|drop")])
def test_a_campaign_finds_the_planted_bug_and_clears_the_mended_program(tmp_path, name, rule, fault):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    search = ["fuzz", f"{name}.yaml", "--allow-exec", "--runs", "300", "--out"]
    subprocess.run(["make", "-s", name], cwd=folder, check=True)
    rdmasim("run", f"{name}.yaml", "--allow-exec", cwd=folder)
    rdmasim(*search, "before", cwd=folder, status=1)
    failures = sorted((folder / "before/failures").glob("*.yaml"))
    assert {failure.name.split("-")[0] for failure in failures} == {rule}
    assert any(re.search(fault, failure.read_text()) for failure in failures)
    rdmasim("run", failures[0], status=2)
    rdmasim("run", failures[0], "--allow-exec", status=1)

    subprocess.run(f"patch -s <{name}.patch && make -sB {name}", shell=True, cwd=folder, check=True)
    assert not document("run", failures[0], "--allow-exec", status=None)["violations"]
    rdmasim(*search, "after", cwd=folder)


def test_explore_tries_orders_of_threads(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    subprocess.run(["make", "-s", "lost_wakeup"], cwd=folder, check=True)
    done = rdmasim("explore", "lost_wakeup.yaml", "--allow-exec", "--max-faults", "1", "--delays", "20us",
                   "--out", "found", cwd=folder, status=1)
    assert "thread_order" in done.stdout


def test_a_campaign_is_the_same_for_any_number_of_jobs(scenario, tmp_path):
    path = scenario(RPING)
    reports = [rdmasim("fuzz", path, "--allow-exec", "--runs", "40", "-j", jobs, "--out", "campaign",
                       cwd=folder, status=None).stdout
               for jobs in "14" if not (folder := tmp_path / jobs).mkdir()]
    assert reports[0] == reports[1] and "40 runs" in reports[0]


def test_faults_and_crashes_leave_the_simulator_sound(scenario, tmp_path):
    done = rdmasim("fuzz", scenario(RPING), "--allow-exec", "--runs", "60", "--out", tmp_path / "campaign",
                   binary=SANITIZE, status=None)
    assert "60 runs" in done.stdout and "Sanitizer" not in done.stderr and "runtime error" not in done.stderr


def test_a_sweep_runs_programs(scenario, tmp_path):
    rdmasim("sweep", scenario(RPING), "--allow-exec", "--vary", "network.delay=1us,100us", "--out",
            tmp_path / "study")
    assert len((tmp_path / "study/results.csv").read_text().splitlines()) == 3


def test_a_golden_trace_holds_a_program_to_its_packets(scenario, tmp_path):
    path = scenario(RPING)
    rdmasim("test", tmp_path, "--allow-exec", "--update")
    rdmasim("test", tmp_path, "--allow-exec")
    path.write_text(path.read_text().replace("-C 2", "-C 3"))
    rdmasim("test", tmp_path, "--allow-exec", status=1)


def test_a_saved_command_line_gives_the_same_run(tmp_path):
    saved = tmp_path / "saved.yaml"
    first = execute("rping -s -C 2", "rping -c -a h0 -C 2", "--set", "network.transport=iwarp",
                    "--save", saved)
    assert document("run", saved, "--allow-exec")["digest"] == first["digest"]


@pytest.mark.parametrize("command", [["run"], ["validate"], ["test"], ["fuzz", "--out", "out"],
                                     ["explore", "--max-faults", "1", "--out", "out"],
                                     ["fuzz", "--out", "out", "--slurm", "--shards", "2"],
                                     ["sweep", "--vary", "seed=1,2", "--out", "out"]])
def test_no_command_starts_a_program_unasked(scenario, tmp_path, command):
    path = scenario("hosts: {h: {steps: [exec: {command: touch started}]}}")
    done = rdmasim(command[0], path, *command[1:], cwd=tmp_path, status=2)
    assert re.search("--allow-exec.*touch started", done.stdout + done.stderr)
    assert not (tmp_path / "started").exists()


def test_a_hang_on_two_things_gives_their_common_cause_once_and_last(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    subprocess.run(["make", "-s", "ignored_error"], cwd=folder, check=True)
    loss = "faults=[drop: {packet: rc.SEND, from: h1, nth: [7, 8, 9, 10]}]"
    result = execute("./ignored_error", "./ignored_error h0", "--set", loss, status=1, cwd=folder)
    [message] = [violation["message"] for violation in result["violations"] if violation["by"] == "h1"]
    assert re.search(r"on CQ \d+ or news of its connection; its QP \w+ has been in ERR since frame \d+$",
                     message)
