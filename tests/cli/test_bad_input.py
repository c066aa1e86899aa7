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


STEPS = "hosts: {a: {steps: [%s]}}"
SCRIPT = "hosts: {a: {scripted: true, steps: [%s]}}"
FAULTS = "{hosts: {a: {}}, faults: [%s]}"


# A caret marks the place that the message must name.
@pytest.mark.parametrize("marked, cause", [
    (STEPS % "listen: {port: 9, last_port: ^8}", "'last_port' is below 'port'"),
    (STEPS % "listen: {port: 9, backlog: ^0}", "out of range"),
    (STEPS % f"connect: {{to: h0, port: 1, private_data: ^{'x' * 57}}}", "room for 56"),
    (STEPS % f"accept: {{port: 1, private_data: ^{'x' * 197}}}", "room for 196"),
    (STEPS % f"reject: {{port: 1, private_data: ^{'x' * 149}}}", "room for 148"),
    (STEPS % f"sidr_query: {{to: h0, port: 1, private_data: ^{'x' * 181}}}", "room for 180"),
    (STEPS % f"sidr_listen: {{port: 1, private_data: ^{'x' * 137}}}", "room for 136"),
    (STEPS % "connect: {to: h0, port: 1, type: ^UD}", "unknown connection type 'UD'"),
    (STEPS % "reject: {port: 1, redirect: ^b}", "unknown host 'b'"),
    (STEPS % "^load_alt_path", "needs a QP"),
    (STEPS % "crash, ^qp", "'reboot' brings the host back"),
    (STEPS % "parallel: [^qp, qp]", "list"),
    (STEPS % "parallel: [[^reboot], [qp]]", "cannot be in a branch"),
    (STEPS % "^nvme_read", "no nvme_connect comes before it"),
    (STEPS % "nvme_connect: h0, nvme_read: {size: ^100}", "512"),
    (STEPS % "nvme_connect: h0, nvme_read: {controller: ^x}", "unknown controller 'x'"),
    (STEPS % "nvme_connect: {to: h0, queue_size: ^8}", "from 16 to 1024"),
    (STEPS % "nvme_connect: {to: h0, expect: ^INVALID_QUID}", "did you mean 'INVALID_QID'?"),
    (STEPS % "^await_packet: cm.REQ", "'scripted: true'"),
    (SCRIPT % "^qp", "needs a stack"),
    (SCRIPT % "send_packet: {packet: cm.RTU, reason: ^1}", "cm.RTU has no field 'reason'; it is in cm.REJ"),
    (SCRIPT % "send_packet: {packet: cm.REQ, local_qpn: ^0x1000000}", "from 0 to 16777215"),
    (SCRIPT % "send_packet: {packet: cm.REP, local_qpn: ^'${req.local_qpn}'}", "earlier packet 'req'"),
    (SCRIPT % "await_packet: {packet: cm.REQ, as: req}, await_packet: {psn: ^'${req.local_qp}'}",
     "did you mean 'local_qpn'?"),
    (SCRIPT % "await_packet: {absent: ^true}", "needs a time in 'within'"),
    (SCRIPT % "await_packet: {within: ^{min: 2s, max: 1s}}", "'min' is above 'max'"),
    ("hosts: {a: {scripted: true, nvme_target: ^{}}}", "no stack"),
    ("hosts: {a: {nvme_target: {inline_data_size: ^1MiB}}}", "16KiB"),
    ("hosts: {a: {cm: {max_retries: ^16}}}", "from 0 to 15"),
    ("hosts: {a: {quirks: [^cm.ignore-duplicate-rep]}}", "did you mean 'cm.ignores-duplicate-rep'?"),
    ("hosts: {a: {quirks: [^rc.go-back-0: {slots: 2}]}}", "has no parameters"),
    ("traffic: [^{pattern: connection_storm, to: h0}]", "needs the key 'connections'"),
    ("traffic: [{pattern: connection_storm, to: h0, connections: 1, size: ^1}]", "no use for 'size'"),
    (FAULTS % "rewrite: {packet: cm.RTU, set: {reason: ^1}}", "cm.RTU has no field 'reason'"),
    (FAULTS % "rewrite: {packet: cm.REQ, set: {retry_count: ^8}}", "from 0 to 7"),
    (FAULTS % "crash: {host: ^b, at: 1s}", "unknown host 'b'"),
])
def test_a_bad_key_of_connections_nvme_or_scripts_is_refused_with_its_place(scenario, marked, cause):
    path = scenario(marked.replace("^", ""))
    message = rdmasim("run", path, status=2, binary=SANITIZE).stderr
    assert message.startswith(f"{path}:1:{marked.index('^') + 1}: ")
    assert cause in message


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
