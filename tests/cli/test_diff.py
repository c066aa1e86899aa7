"""`diff` and `import`."""
import pytest
import yaml

import pcap_files as files
from program import LIBRARY, SANITIZE, SHOWCASE, document, rdmasim

EXCHANGE = """
    params: {size: 9000, port: 7471, depth: 16, greeting: hello, think: 1us, offset: 64}
    hosts:
      client:
        steps:
          - connect: {to: server, port: "${port}", initiator_depth: "${depth}", private_data: "${greeting}",
                      recv: {count: 1}}
          - send: {size: 8}
          - write: {size: "${size}", remote: server.buf}
          - write: {remote: server.buf, offset: "${offset}"}
          - sleep: "${think}"
          - read: {size: 9000, remote: server.buf}
          - poll: {count: 5}
          - disconnect
      server:
        steps:
          - mr: {name: buf, size: 1MiB}
          - accept: {port: "${port}", recv: {count: 1}}
          - poll: {opcode: RECV}
          - send: {size: 8}
          - wait: DISCONNECTED
    """


@pytest.fixture
def record(scenario, tmp_path):
    made = []

    def run(*settings, flags=()):
        made.append(tmp_path / f"{len(made)}.pcapng")
        rdmasim("run", scenario(EXCHANGE), "--pcap", made[-1], *flags,
                *(f"--set={each}" for each in settings))
        return made[-1]
    return run


def divergence(a, b, *flags):
    found = document("diff", a, b, *flags, status=1)["divergence"]
    return found["field"], found["a"]["value"], found["b"]["value"]


@pytest.mark.parametrize("transport", ["roce", "ib", "iwarp"])
def test_what_runs_choose_freely_is_mapped(record, transport):
    network = f"network.transport={transport}"
    other = record(network, "seed=7", "port=18515", "network.delay=30us", "think=1ms",
                   "hosts.client.ip=192.0.2.9", "hosts.server.ip=192.0.2.8", flags=["--tap", "server"])
    assert document("diff", record(network), other)["divergence"] is None


@pytest.mark.parametrize("setting, expected", [
    ("size=9001", ("size", "9000", "9001")),
    ("offset=72", ("offset", "64", "72")),
    ("depth=4", ("initiator_depth", "16", "4")),
    ("greeting=hi", ("private_data", b"hello".hex(), b"hi".hex())),
    ("network.path_mtu=1024", ("path_mtu", "4096", "1024")),
    ("faults=[drop: {packet: cm.REQ, nth: 1}]", ("packet", "cm.RTU", "cm.REQ")),
    ("faults=[drop: {packet: rc.WRITE, nth: 2}]", ("packet", "none", "rc.NAK"))])
def test_the_first_divergence_is_named_by_field(record, setting, expected):
    assert divergence(record(), record(setting)) == expected


def test_the_text_shows_both_in_context(record):
    text = rdmasim("diff", record(), record("size=100"), status=1).stdout
    assert text.count("rc.SEND size=8") == 2 and text.count("\n> ") == 2
    assert "size of rc.WRITE: 9000 in frame 5 against 100 in frame 5" in text


def test_strictness(record):
    plain, slow = record(), record("think=1ms")
    rdmasim("diff", plain, slow, "--timing", "2ms")
    assert divergence(plain, slow, "--timing", "100us")[0] == "time"
    assert divergence(plain, slow, "--order")[0] == "order"
    rdmasim("diff", plain, record("size=1"), "--cm-only")
    rdmasim("diff", plain, record("greeting=hi"), "--ignore", "private_data")
    assert "did you mean" in rdmasim("diff", plain, plain, "--ignore", "privat_data", status=2).stderr


def test_acks_count_only_if_asked(record, tmp_path):
    frames = files.read(record())
    first_ack = next(frame for frame in frames if frame.data[42] == 0x11 and frame.data[29] == 2)
    (tmp_path / "fewer.pcap").write_bytes(files.pcap([frame for frame in frames if frame != first_ack]))
    rdmasim("diff", record(), tmp_path / "fewer.pcap")
    assert divergence(record(), tmp_path / "fewer.pcap", "--acks")[0] == "psn"


@pytest.mark.parametrize("host", ["client", "server"])
def test_a_loss_is_the_same_from_every_place(record, host):
    faults = "faults=[drop: {packet: cm.REQ, nth: 1}, drop: {packet: rc.WRITE, nth: 2}]"
    rdmasim("diff", record(faults), record(faults, flags=["--tap", host]))


def test_a_missing_connection():
    assert divergence(files.FOLDER / "siw-no-listener.pcap",
                      files.FOLDER / "siw-reject.pcap")[0] == "connection"


def round_trip(capture, tmp_path):
    scenario, again = tmp_path / "imported.yaml", tmp_path / "again.pcapng"
    assert document("import", capture, "-o", scenario, binary=SANITIZE)["exact"], scenario.read_text()
    rdmasim("run", scenario, "--pcap", again)
    rdmasim("diff", capture, again)
    return scenario.read_text()


INEXACT = {"rxe-host-peer": "rc.READ_RESP", "siw-host-peer": "rdmap.READ_RESP",
           "rxe-nvme": "own admin commands", "siw-nvme": "own admin commands"}


@pytest.mark.parametrize("path",
                         [path for path in files.CAPTURES if path.stem not in {*INEXACT, "siw-no-listener"}],
                         ids=lambda path: path.stem)
def test_a_linux_capture_survives_import_run_and_diff(path, tmp_path):
    assert round_trip(path, tmp_path).count("\n") < 40


@pytest.mark.parametrize("name", INEXACT)
def test_import_says_what_it_cannot_express(name, tmp_path):
    report = document("import", files.FOLDER / f"{name}.pcap", "-o", tmp_path / "out.yaml")
    assert not report["exact"] and INEXACT[name] in " ".join(report["not_expressed"])
    assert (tmp_path / "out.yaml").read_text().startswith("# " + report["not_expressed"][0])
    rdmasim("run", tmp_path / "out.yaml")


@pytest.mark.parametrize("tap", [[], ["--tap", "client"], ["--tap", "server"]], ids=" ".join)
@pytest.mark.parametrize("drops", [
    "cm.REQ, nth: [1, 2]", "cm.REP, nth: 1", "cm.DREQ, nth: 1", "cm.DREP, nth: 1", "rc.WRITE, nth: [2, 5]",
    "rc.READ_RESP, nth: 2", "rc.READ_RESP, nth: 3", "rc.READ_REQ, nth: 1", "rc.ACK, from: client, nth: 1"])
def test_losses_are_imported(record, tmp_path, drops, tap):
    round_trip(record(f"faults=[drop: {{packet: {drops}}}]", "think=1ms", flags=tap), tmp_path)


@pytest.mark.parametrize("name",
                         ["cm/lost-rtu", "cm/sidr", "rc/atomics", "rc/rnr-recovery", "iwarp/bad-stag"])
def test_a_library_scenario_is_imported(capture, tmp_path, name):
    rdmasim("run", LIBRARY / f"{name}.yaml", "--pcap", capture)
    round_trip(capture, tmp_path)


def test_linuxs_nvme_is_imported_as_nvme_steps(tmp_path):
    rdmasim("import", files.FOLDER / "rxe-nvme.pcap", "-o", tmp_path / "out.yaml")
    hosts = yaml.safe_load((tmp_path / "out.yaml").read_text())["hosts"]
    assert hosts["server"] == {"nvme_target": {}}
    # The capture's commands start at the blocks 0, 8, 24, 800, 800 and 1600.
    assert hosts["client"]["steps"] == [
        {"nvme_discover": {"to": "server"}}, {"nvme_connect": {"to": "server"}},
        {"nvme_read": {"size": "4KiB", "count": 2, "depth": 1}},
        {"nvme_read": {"size": "4KiB", "offset": "12KiB"}},
        {"nvme_read": {"size": "4KiB", "offset": "400KiB"}},
        {"nvme_write": {"size": "4KiB", "offset": "400KiB"}},
        {"nvme_write": {"size": "8KiB", "offset": "800KiB"}},
        "nvme_disconnect"]


@pytest.mark.parametrize("transport", ["roce", "ib", "iwarp"])
def test_our_own_nvme_is_imported_exactly(scenario, capture, tmp_path, transport):
    steps = [{"nvme_discover": {"to": "server", "port": 4430}},
             {"nvme_connect": {"to": "server", "port": 4430, "io_queues": 2, "queue_size": 32}},
             {"nvme_write": {"size": "16KiB", "offset": "1MiB", "count": 12, "depth": 3}}, "nvme_flush",
             {"nvme_read": {"size": "192KiB", "offset": "1MiB"}}, "nvme_disconnect"]
    hosts = {"client": {"steps": steps}, "server": {"nvme_target": {"port": 4430}}}
    path = scenario(yaml.safe_dump({"network": {"transport": transport}, "hosts": hosts}))
    rdmasim("run", path, "--pcap", capture)
    assert yaml.safe_load(round_trip(capture, tmp_path))["hosts"] == hosts


def test_an_nvme_outage_is_imported_without_the_commands_that_it_cut_off(capture, tmp_path):
    rdmasim("run", "nvme/reboot", "--pcap", capture)
    assert "got no response" in rdmasim("import", capture, "-o", tmp_path / "out.yaml").stdout
    assert document("run", tmp_path / "out.yaml")["metrics"]["bytes_delivered"] == 2 * 8 * 16384


def test_import_finds_the_quirks_of_the_rtr_bug(capture, tmp_path):
    rdmasim("run", SHOWCASE, "--pcap", capture)
    imported = yaml.safe_load(round_trip(capture, tmp_path))
    assert imported["hosts"]["client"]["quirks"] == ["mpa.rtr-from-request"]
    assert imported["expect"]["violations"] == ["mpa.rtr-not-negotiated"]


def test_import_loses_nothing(tmp_path):
    source = tmp_path / 'a "${name}": \n.pcap'
    source.write_bytes(files.pcap(files.linux("rxe-reject")))
    assert "would overwrite" in rdmasim("import", source, "-o", source, status=2).stderr
    round_trip(source, tmp_path)
    before = (tmp_path / "imported.yaml").read_text()
    rdmasim("import", files.FOLDER / "siw-no-listener.pcap", "-o", tmp_path / "imported.yaml", status=2)
    assert (tmp_path / "imported.yaml").read_text() == before
