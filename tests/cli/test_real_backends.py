"""What the verbs and wire backends do without a device: refusals, saved replays, and iWARP on loopback."""
import json
import socket
import subprocess

import pytest

from program import FROZEN, LIBRARY, PATIENCE, RELEASE, SANITIZE, document, rdmasim

# Recorded in the lab.
REPLAYS = FROZEN / "replays"
RPING = LIBRARY / "peers/rping.yaml"
NO_DEVICE = ["--backend", "verbs", "--device", "none0"]
LOOPBACK = ["--backend", "wire", "--set", "network.transport=iwarp", "--peer", "127.0.0.1"]


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        yield server


@pytest.mark.parametrize("name, lack", [
    ("cm/lost-rtu", "a packet fault"),
    ("iwarp/rtr-bug", "the quirk mpa.rtr-from-request"),
    ("nvme/tour", "NVMe"),
    ("cm/alt-path-by-lap", "a fault of a link"),
])
def test_what_a_device_cannot_do_is_refused_before_one_is_sought(name, lack):
    error = document("run", LIBRARY / f"{name}.yaml", *NO_DEVICE, status=2)["error"]
    assert lack in error["message"]
    assert error["line"] > 0


def test_no_such_device():
    assert "none0" in rdmasim("run", RPING, *NO_DEVICE, status=3).stderr


@pytest.mark.parametrize("flags, cause", [
    (["--backend", "wire", "--host", "client"], "needs --peer"),
    (["--backend", "wire", "--host", "client", "--peer", "224.0.0.1"], "one machine"),
    (["--backend", "wire", "--host", "client", "--peer", "127.0.0.1"], "--interface NAME or --frames"),
    ([*LOOPBACK, "--host", "server"], "--address must say where"),
    ([*LOOPBACK, "--host", "clint"], "client"),
    ([*NO_DEVICE, "--host", "client"], "--listen"),
    (["--peer", "127.0.0.1"], "this is for --backend wire"),
])
def test_flags_have_no_defaults_that_reach_out(flags, cause):
    assert cause in rdmasim("run", RPING, *flags, status=2).stderr


@pytest.mark.parametrize("name, departures", [
    ("rxe-receive-too-small", {"rxe.receive-errors"}),
    ("siw-read-depths", {"siw.raises-ird", "siw.queried-depths"}),
])
def test_a_saved_replay_names_its_departures(name, departures):
    report = document("replay", REPLAYS / f"{name}.json", binary=SANITIZE)
    assert {each for queue in report["queues"] for each in queue["departures"]} == departures


def test_a_departure_excuses_only_its_own_driver(tmp_path):
    saved = json.loads((REPLAYS / "rxe-receive-too-small.json").read_text())
    saved["device"].update(name="card\x1b[2J", profile="")
    (tmp_path / "card.json").write_text(json.dumps(saved))
    text = rdmasim("replay", tmp_path / "card.json", status=1).stdout
    assert "First difference" in text
    assert "\x1b" not in text


@pytest.mark.parametrize("old, new, cause", [
    ('"format": 1', '"format": 2', "a later version"),
    ('"seed"', '"sed"', "damaged"),
    ('"queues": {', '"queues": ', "not a whole file"),
])
def test_a_damaged_replay(tmp_path, old, new, cause):
    (tmp_path / "bad.json").write_text((REPLAYS / "siw-read-depths.json").read_text().replace(old, new))
    assert cause in rdmasim("replay", tmp_path / "bad.json", status=2).stderr


def test_two_models_play_rping_over_a_socket(listener):
    port = listener.getsockname()[1]
    listener.close()
    common = ["run", RPING, *LOOPBACK, "--set", f"port={port}", "--json"]
    with subprocess.Popen([SANITIZE, *common, "--host", "server", "--address", "127.0.0.1"],
                          stdout=subprocess.PIPE) as server:
        while f":{port:04X} 00000000:0000 0A" not in open("/proc/net/tcp").read():
            assert server.poll() is None
        client = json.loads(rdmasim(*common, "--host", "client", binary=SANITIZE).stdout)
        assert json.load(server.stdout)["verdict"] == "pass"
    assert client["packet_counts"]["rdmap.WRITE"] == 3


def test_the_wire_backend_sends_an_mpa_request_and_gives_up_on_silence(listener):
    flags = ["--set", f"port={listener.getsockname()[1]}", "--host", "client", "--timeout", "1s"]
    with subprocess.Popen([RELEASE, "run", RPING, *LOOPBACK, *flags], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as client, listener.accept()[0] as connection:
        assert connection.recv(16, socket.MSG_WAITALL) == b"MPA ID Req Frame"
        assert "nothing has come from 127.0.0.1" in client.stderr.read()
        assert client.wait() == 3


def test_a_regions_data_must_fit(scenario):
    path = scenario("hosts: {a: {steps: [mr: {name: m, size: 2, data: abc}]}, b: {}}")
    assert "longer than the region" in rdmasim("run", path, status=2).stderr
