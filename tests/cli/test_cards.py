"""The verbs backend, run as a program on simulated cards that have the traits of real ones."""
import json
import shutil

import pytest

from program import FROZEN, LIBRARY, RELEASE, ROOT, document, rdmasim

CARDS = LIBRARY / "cards"
SAVED_SUITE = FROZEN / "2.0/suite-on-a-simulated-connectx5.json"
PAIR = "hosts: {a: {steps: [pair: b, send, poll]}, b: {steps: [pair: a, recv, poll]}}"


@pytest.fixture
def on_card(tmp_path):
    """Runs rdmasim on a simulated host that has these keys, and returns what it printed."""
    def run(*arguments, status=0, transport="ib", ports=2, **host):
        command = [str(word) for word in (RELEASE, *arguments)]
        if arguments[0] != "devices":
            command += ["--device", "rdmasim0", "--timeout", "3s"]
        step = {"exec": {"command": command, "expect": "any", "compute_limit": "100s"}}
        path = tmp_path / "machine.yaml"
        path.write_text(json.dumps({"network": {"transport": transport, "ports": ports},
                                    "hosts": {"h": {**host, "steps": [step]}}}))
        [program] = document("run", path, "--allow-exec", status=None)["programs"]
        output = program["stdout"] + program["stderr"]
        assert program["status"] == status, output
        return program["stdout"] if "--json" in arguments else output
    return run


@pytest.fixture
def folder(tmp_path):
    """Makes a folder of library scenarios."""
    def make(*names):
        path = tmp_path / "suite"
        path.mkdir()
        for name in names:
            shutil.copy(LIBRARY / f"{name}.yaml", path)
        return path
    return make


def outcomes_in(report):
    return {row["name"]: row["outcome"] for row in report["scenarios"]}


@pytest.mark.parametrize("port", [1, 2])
@pytest.mark.parametrize("name", ["migration-by-software", "second-port"])
def test_the_backend_uses_both_ports(on_card, name, port):
    assert "SAME on rdmasim0\n" in on_card("replay", f"infiniband/{name}", "--port", port)


def test_a_scenario_for_two_ports_names_what_the_card_lacks(on_card):
    output = on_card("replay", "infiniband/second-port", ports=1, status=3)
    assert "needs a second port, but port 2 of rdmasim0 is not active" in output


@pytest.mark.parametrize("name", ["rc/atomics", "cm/private-data", "unreliable/ud-qkey",
                                  "cards/virtual-function", "infiniband/migration-by-software"])
def test_the_backend_runs_on_a_virtual_function(on_card, name):
    assert "SAME on rdmasim0\n" in on_card("replay", name, virtual_function=True)


@pytest.mark.parametrize("profile", ["connectx3", "connectx5", "connectx6"])
def test_devices_names_the_profile_and_the_need_for_a_grh(on_card, profile):
    [device] = json.loads(on_card("devices", "--json", profile=profile, virtual_function=True))["devices"]
    assert (device["profile"], device["ports"][0]["grh_required"]) == (profile, True)


@pytest.mark.parametrize("steps, limit, call", [
    ("[qp]", "0", "ibv_create_cq"),
    ("[cq: {name: c, depth: 4096}]", "256KiB", "ibv_create_cq"),
    ("[qp]", "256KiB", "ibv_create_qp"),
    ("[qp: {srq: s, rq_depth: 4096, cq_depth: 16}]", "256KiB", "ibv_create_srq"),
    ("[cq: {name: c, depth: 16}, resize_cq: {cq: c, depth: 4096}]", "256KiB", "ibv_resize_cq"),
    ("[mr: {name: m, size: 1MiB}]", "256KiB", "cannot register"),
])
def test_too_little_locked_memory_is_the_machines_fault(on_card, scenario, steps, limit, call):
    path = scenario(f"hosts: {{a: {{steps: {steps}}}}}")
    output = on_card("replay", path, locked_memory=limit, status=3)
    assert call in output
    assert "ulimit -l" in output


def test_locked_memory_is_given_back(on_card, scenario):
    steps = "[repeat: {times: 4, steps: [mr: {name: m, size: 1MiB}, dereg_mr: m, qp, destroy_qp]}, qp]"
    assert "SAME" in on_card("replay", scenario(f"hosts: {{a: {{steps: {steps}}}}}"), locked_memory="2MiB")


def test_a_refused_call_is_shown_ahead_of_its_effects(on_card, scenario):
    # illumos's driver takes no more than 16 reads, so the QP never reaches RTS.
    path = scenario(PAIR.replace("pair: b", "pair: {with: b, max_rd_atomic: 64}"))
    output = on_card("replay", path, stack="illumos", status=1)
    difference = output[output.index("First difference"):]
    assert "a: failed steps, item 1" in difference
    assert "ibv_modify_qp to RTS: Invalid argument" in difference


@pytest.mark.parametrize("steps, cause", [
    ("connect: {to: b, port: 1, sl: 3}", "'sl' on a connection"),
    ("pair: {with: b, ah_attr: {dlid: 77}}", "'dlid'"),
])
def test_a_path_that_the_backend_cannot_give_is_refused(scenario, steps, cause):
    hosts = f"hosts: {{a: {{steps: [{steps}]}}, b: {{steps: [pair: a]}}}}"
    path = scenario("network: {transport: ib}\n" + hosts)
    assert cause in rdmasim("replay", path, "--device", "none0", status=2).stderr


def test_a_reads_buffer_has_remote_write_on_iwarp(on_card, scenario):
    path = scenario("""
        hosts:
          a: {steps: [connect: {to: b, port: 1}, read: {remote: b.buf}, poll]}
          b: {steps: [mr: {name: buf, size: 4KiB}, accept: {port: 1}]}
        """)
    assert "SAME on rdmasim0\n" in on_card("replay", path, "--profile", "ideal", transport="iwarp", ports=1)


@pytest.mark.parametrize("transport", ["ib", "roce"])
@pytest.mark.parametrize("name, departures", [
    ("no-sqd", "no-sqd"), ("early-posts", "early-send"), ("keeps-regions", "keeps-regions"),
    ("vendor-codes", "vendor-codes"), ("wrong-mtu", "vendor-codes wrong-mtu")])
def test_a_replay_on_a_connectx5_agrees_by_its_departures(on_card, name, departures, transport):
    output = on_card("replay", f"cards/mlx5-{name}", "--json", profile="connectx5", transport=transport)
    report = json.loads(output)
    named = {departure for queue in report["queues"] for departure in queue["departures"]}
    assert named == {f"mlx5.{departure}" for departure in departures.split()}
    assert (report["profile"], report["absent_departures"], report["vendor_codes"]) == ("connectx5", [], [])


def test_a_replay_on_a_connectx3_agrees_by_its_departures(on_card):
    output = on_card("replay", "cards/mlx4-send-in-reset", profile="connectx3")
    assert "Known departure mlx4.early-posts" in output


def test_a_card_that_lacks_what_its_profile_has_draws_notes(on_card):
    plain = {"profile": "connectx5", "departures": []}
    assert "connectx5 has mlx5.no-sqd, but rdmasim0 did as" in on_card("replay", "cards/mlx5-no-sqd", **plain)
    output = on_card("replay", "completions/receive-too-small", **plain)
    assert "has vendor code 0x8a with REM_INV_REQ_ERR, but rdmasim0 gave 0x52" in output


@pytest.mark.parametrize("path", sorted(CARDS.glob("mlx*.yaml")), ids=lambda path: path.stem)
def test_each_scenario_of_a_card_fails_without_the_departures(path):
    assert document("run", path, "--set", "defaults.departures=[]", status=1)["failures"]


def test_a_copy_of_a_profile_keeps_its_departures(tmp_path):
    copy = shutil.copy(ROOT / "scenarios/profiles/connectx6.yaml", tmp_path / "card.yaml")
    rdmasim("run", CARDS / "mlx5-no-sqd.yaml", "--set", f"defaults.profile={copy}")


def test_mlx5_lets_a_send_invalidate_windows_and_fast_registrations():
    for name in ("verbs/window", "nvme/in-capsule-and-keyed"):
        rdmasim("run", name, "--set", "defaults.departures=mlx5")


def test_a_folder_gives_one_table_and_one_file(on_card, folder, tmp_path):
    suite = folder("rc/atomics", "cards/mlx5-no-sqd", "cm/lost-rtu", "infiniband/second-port",
                   "iwarp/no-listener")
    shutil.copy(ROOT / "scenarios/profiles/connectx3.yaml", suite / "card.yaml")
    (suite / "with-files.yaml").write_text("defaults: {profile: ./card.yaml}\n" + PAIR)
    (suite / "program.yaml").write_text(f"hosts: {{a: {{steps: [exec: touch {tmp_path}/ran]}}}}")
    saved = tmp_path / "card.json"
    table = on_card("replay", suite, "--save", saved, profile="connectx5", ports=1)
    shutil.rmtree(suite)
    assert rdmasim("replay", saved).stdout == table
    assert table.endswith("SAME on rdmasim0: 2 same, 1 known, 4 skipped\n")
    reasons = {row["name"]: row["reason"] for row in document("replay", saved)["scenarios"]}
    assert "a packet fault" in reasons["lost-rtu"]
    assert "port 2 of rdmasim0 is not active" in reasons["second-port"]
    assert "transport: iwarp" in reasons["no-listener"]
    assert "'exec'" in reasons["program"]
    assert not (tmp_path / "ran").exists()


def test_what_no_device_can_show_is_skipped_and_not_different(on_card, folder):
    causes = {"verbs/queries": "line 6: 'pkeys'", "unreliable/ud-pkey": "line 5: 'pkeys'",
              "cm/abort-by-client": "line 14: a request that is withdrawn",
              "completions/queue-full": "larger than was asked",
              "completions/unsignaled": "line 11: the device has made the QP larger than was asked"}
    report = json.loads(on_card("replay", folder(*causes), "--json", profile="connectx5", status=4))
    reasons = {row["name"]: row["reason"] for row in report["scenarios"]}
    for name, cause in causes.items():
        assert cause in reasons[name.split("/")[1]]


def test_limits_skip_a_scenario_only_if_they_are_its_own(on_card, folder):
    suite = folder()
    (suite / "own.yaml").write_text("defaults: {profile: connectx5, limits: {max_sge: 2}}\n" + PAIR)
    (suite / "of-profile.yaml").write_text("defaults: {profile: connectx5}\n" + PAIR)
    report = json.loads(on_card("replay", suite, "--json"))
    assert outcomes_in(report) == {"own": "skipped", "of-profile": "same"}


def test_a_single_replay_tells_that_a_queue_was_rounded_up(on_card):
    output = on_card("replay", "completions/unsignaled", status=1)
    assert "expected ENOMEM, but the device has made the QP larger than was asked" in output


def test_a_post_that_fits_and_was_to_be_refused_is_a_plain_failure(scenario):
    path = scenario(PAIR.replace("send,", "send: {expect: ENOMEM},"))
    assert "expected ENOMEM, got OK" in rdmasim("run", path, status=1).stdout


def test_a_reject_fails_a_qp_whose_rtu_is_delayed(on_card, scenario):
    path = scenario("""hosts:
      client: {steps: [connect: {to: server, port: 1, after: 100ms, expect: REJECTED}, sleep: 200ms,
                       query_qp: {state: ERR}]}
      server: {steps: [accept: {port: 1, abort_after: 10ms, expect: ECANCELED}]}""")
    assert "SAME on rdmasim0\n" in on_card("replay", path)


@pytest.mark.parametrize("name", ["cm/abort-by-server", "rc/read-depth-exceeded"])
def test_a_replay_agrees_where_timing_matters(on_card, name):
    assert "SAME on rdmasim0\n" in on_card("replay", name, profile="connectx5")


def test_a_group_of_the_library_keeps_its_names(on_card):
    outcomes = outcomes_in(json.loads(on_card("replay", "drivers", "--json", status=4)))
    assert len(outcomes) == len(list((LIBRARY / "drivers").glob("*.yaml")))
    assert outcomes["drivers/illumos-command-timeout"] == "skipped"


def test_a_folder_in_which_all_is_skipped_does_not_pass(on_card, folder):
    assert "1 skipped; nothing has been compared" in on_card("replay", folder("cm/lost-rtu"), status=4)


def test_a_scenario_that_cannot_run_does_not_stop_the_rest(on_card, folder):
    suite = folder("rc/atomics")
    (suite / "a-mistake.yaml").write_text("hosts: {a: {steps: [sned]}}")
    report = json.loads(on_card("replay", suite, "--json", status=2))
    assert report["verdict"] == "inconclusive"
    assert outcomes_in(report) == {"a-mistake": "invalid", "atomics": "same"}
    (suite / "a-mistake.yaml").write_text("hosts: {a: {steps: [mr: {name: m, size: 64MiB}]}}")
    report = json.loads(on_card("replay", suite, "--json", locked_memory="8MiB", status=3))
    assert outcomes_in(report) == {"a-mistake": "blocked", "atomics": "same"}


def test_saving_never_replaces_a_scenario_of_the_folder(folder):
    suite = folder("rc/atomics")
    rdmasim("replay", suite, "--device", "none0", "--save", suite / "atomics.yaml", status=2)


def test_a_saved_suite_is_compared_with_any_profile():
    expected = {"atomics": "same", "lost-rtu": "skipped", "mlx5-no-sqd": "known"}
    assert outcomes_in(document("replay", SAVED_SUITE)) == expected
    text = rdmasim("replay", SAVED_SUITE, "--profile", "connectx3", status=1).stdout
    assert "First difference in mlx5-no-sqd" in text


@pytest.mark.parametrize("old, new, cause", [
    ('"format": 1', '"format": 2', "a later version"),
    ('"not_run": "skipped"', '"not_run": "same"', "damaged"),
    ('"scenarios"', '"scenario"', "damaged"),
])
def test_a_damaged_suite(tmp_path, old, new, cause):
    (tmp_path / "bad.json").write_text(SAVED_SUITE.read_text().replace(old, new))
    assert cause in rdmasim("replay", tmp_path / "bad.json", status=2).stderr
