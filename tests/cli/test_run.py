"""`run` as a script sees it: exit statuses, --json, --set and --seed."""
import re

import pytest

from program import LIBRARY, TOUR, document, rdmasim

METRICS = {"sim_time_ns", "data_packet_hops", "bytes_delivered", "goodput_gbps", "fct_max_ns",
           "latency_p50_ns", "latency_p99_ns", "drops", "retransmits", "qp_errors", "pfc_pauses", "ecn_marks"}


def test_a_pass_is_status_0_and_writes_no_file(tmp_path):
    done = rdmasim("run", TOUR, cwd=tmp_path)
    assert done.stdout.splitlines()[-1].startswith("PASS")
    assert done.stderr == ""
    assert not list(tmp_path.iterdir())


def test_json_has_the_promised_fields():
    result = document("run", TOUR)
    assert (result["format"], result["verdict"], result["seed"]) == (1, "pass", 1)
    assert re.fullmatch("[0-9a-f]{16}", result["digest"])
    assert result["failures"] == result["violations"] == []
    assert [(entry["host"], entry["status"], entry["opcode"]) for entry in result["completions"]] == [
        ("client", "SUCCESS", "RDMA_WRITE"), ("client", "SUCCESS", "RDMA_READ")]
    assert result["completions"][1]["byte_len"] == 4096
    assert ("server", "ESTABLISHED", 0) in [(e["host"], e["event"], e["status"]) for e in result["events"]]
    assert ("RST2INIT_QP", "OK") in [(entry["command"], entry["status"]) for entry in result["firmware"]]
    for name in "completions", "events", "firmware":
        assert all(isinstance(entry["time_ns"], int) and entry["host"] for entry in result[name])
    metrics = result["metrics"]
    assert METRICS <= metrics.keys()
    assert (metrics["bytes_delivered"], metrics["drops"], metrics["retransmits"]) == (20480, 1, 3)


@pytest.mark.parametrize("name, host, event, given, length", [
    ("private-data", "server", "CONNECT_REQUEST", b"hello", 56),
    ("private-data", "client", "ESTABLISHED", b"\xc0\xff\xee", 196),
    ("reject", "client", "REJECTED", b"busy", 148),
    ("no-listener", "client", "REJECTED", b"", 148),
    ("sidr", "server", "CONNECT_REQUEST", b"", 180),
    ("sidr", "client", "ESTABLISHED", b"welcome", 136),
    ("sidr-refusals", "client", "UNREACHABLE", b"", 136),
])
def test_an_event_has_the_whole_field_of_private_data(name, host, event, given, length):
    events = document("run", LIBRARY / f"cm/{name}.yaml")["events"]
    first = next(entry for entry in events if (entry["host"], entry["event"]) == (host, event))
    assert (first["private_data"], first["private_data_len"]) == (given.ljust(length, b"\0").hex(), length)


def test_a_completion_in_error_has_no_opcode_or_length():
    failed = document("run", LIBRARY / "events/out-of-bounds.yaml")["completions"][-1]
    assert (failed["status"], failed["vendor_err"]) == ("REM_ACCESS_ERR", 0x88)
    assert not {"opcode", "byte_len"} & failed.keys()


def test_an_unexpected_outcome_is_status_1_and_names_its_line(scenario):
    path = scenario("""
        hosts:
          client:
            steps:
              - connect: {to: server, port: 1}
          server: {}
        """)
    text = rdmasim("run", path, status=1).stdout
    assert re.search(rf"{re.escape(str(path))}:4:\d+: client: connect .*ESTABLISHED.*REJECTED", text)
    assert text.splitlines()[-1].startswith("FAIL")
    result = document("run", path, status=1)
    assert result["verdict"] == "fail"
    assert [(failure["file"], failure["line"]) for failure in result["failures"]] == [(str(path), 4)]


@pytest.mark.parametrize("change, cause", [
    ("expect.count={rc.NAK: 2}", "rc.NAK"),
    ("expect.metrics.drops=0", "drops"),
    ("time_limit=3us", "time limit"),
    ("hosts.client.steps.5={wait: PORT_ERR}", "server waits in 'wait'"),
])
def test_a_failure_says_why(change, cause):
    assert cause in document("run", TOUR, "--set", change, status=1)["failures"][0]["message"]


def test_a_broken_rule_fails_the_run_unless_it_is_expected():
    path = LIBRARY / "quirks/cqe.reads-length-on-error.yaml"
    violation, = document("run", path, "--set", "expect.violations=[]", status=1)["violations"]
    assert (violation["rule"], violation["by"], violation["frame"]) == ("cqe.invalid-field-read", "host", 0)
    assert violation["message"] and not violation["expected"]
    assert document("run", path)["violations"][0]["expected"]


def test_set_changes_a_parameter_or_a_path():
    plain = document("run", TOUR)["metrics"]
    larger = document("run", TOUR, "--set", "size=1MiB")["metrics"]
    assert larger["bytes_delivered"] == (1 << 20) + 4096
    slower = document("run", "--set", "network.rate=1Gbps", "--set", "network.delay=5us", TOUR)["metrics"]
    assert slower["bytes_delivered"] == plain["bytes_delivered"]
    assert slower["goodput_gbps"] < 1 < plain["goodput_gbps"]


def test_the_seed_decides_the_run():
    seven = document("run", TOUR, "--seed", "7")
    assert seven["seed"] == 7
    assert seven == document("run", TOUR, "--set", "seed=7")
    assert seven == document("run", TOUR, "--set", "seed=8", "--seed", "0x7")
    assert seven["digest"] != document("run", TOUR)["digest"]


def test_a_random_fault_spares_pause_frames_unless_it_names_them(scenario):
    def metrics(packet, probability):
        return document("run", scenario("""
            network: {topology: {star: {hosts: 11}}}
            traffic: [{pattern: connection_storm, to: h0, connections: 20000}]
            faults: [drop: {packet: %s, probability: %s}]
            """ % (packet, probability)))["metrics"]

    # Five messages a connection make 1000 drops, with a standard deviation of 32.
    spared = metrics("any", 0.01)
    assert spared["pfc_pauses"] > 100
    assert 850 < spared["drops"] < 1200
    assert metrics("pfc", 0.2)["drops"] > 0


# What rdma_cm leaves an application: a REQ's 92 bytes less the IP CM header, a REP's 196 and a REJ's 148.
@pytest.mark.parametrize("excess", [0, 1])
@pytest.mark.parametrize("step, room, success", [
    ("connect", 56, "ESTABLISHED"), ("accept", 196, "ESTABLISHED"), ("reject", 148, "CONNECT_REQUEST")])
def test_private_data_fits_up_to_its_limit(scenario, step, room, success, excess):
    keys = f"private_data: {'x' * (room + excess)}, expect: {'EINVAL' if excess else success}"
    client, server = "expect: any", f"{step}: {{port: 1, {keys}}}"
    if step == "connect":
        client, server = keys, "listen: {port: 1}" if excess else "accept: {port: 1}"
    result = document("run", scenario(f"""
        hosts:
          server: {{steps: [{server}]}}
          client: {{steps: [connect: {{to: server, port: 1, {client}}}]}}
        """))
    assert result["verdict"] == "pass"
