"""Faults that strike after a packet, in place of at a time."""
import pytest
import yaml

from program import document, rdmasim

WRITES = """
    params: {transport: roce}
    network: {transport: "${transport}"}
    hosts:
      client:
        steps:
          - connect: {to: server, port: 7471, timeout: 8}
          - write: {count: 10, size: 1KiB, remote: server.buf}
          - sleep: 1s
      server:
        steps:
          - mr: {name: buf, size: 1MiB}
          - accept: {port: 7471}
"""


@pytest.fixture
def run(scenario):
    def with_faults(*faults, flags=(), **options):
        return document("run", scenario(WRITES), "--set", f"faults=[{', '.join(faults)}]", *flags, **options)
    return with_faults


@pytest.mark.parametrize("kind", ["crash", "catastrophic"])
def test_a_host_sends_nothing_after_its_own_packet(run, kind):
    result = run(f"{kind}: {{host: client, after: {{packet: rc.WRITE, nth: 4}}}}")
    assert result["packet_counts"]["rc.WRITE"] == 4


@pytest.mark.parametrize("kind", ["crash", "catastrophic", "link_down"])
def test_the_packet_of_another_host_arrives_and_the_next_does_not(run, kind):
    result = run(f"{kind}: {{host: server, after: {{packet: rc.WRITE, nth: 4}}}}")
    assert result["metrics"]["bytes_delivered"] <= 4 * 1024
    assert result["packet_counts"]["rc.ACK"] in (3, 4)


def test_a_packet_that_is_lost_counts_too(run):
    result = run("drop: {packet: cm.REQ, nth: 1}", "crash: {host: server, after: cm.REQ, for: 1s}")
    assert result["packet_counts"]["cm.REQ"] == 2


@pytest.mark.parametrize("duration, is_back_in_time", [("0", True), ("2ms", True), ("20ms", False)])
def test_a_link_comes_back_so_long_after_the_packet(run, duration, is_back_in_time):
    # The client tries 8 times, 1.05 ms apart.
    result = run(f"link_down: {{host: server, after: {{packet: rc.WRITE, nth: 4}}, for: {duration}}}")
    assert (result["metrics"]["qp_errors"] == 0) == is_back_in_time


def test_a_link_that_is_still_down_does_not_prolong_the_run(run):
    result = run("link_down: {host: server, after: {packet: rc.ACK, nth: 10}, for: 10min}")
    assert result["metrics"]["sim_time_ns"] < 2e9


def test_a_link_slows_after_the_packet(run):
    # 10 KiB take 8.2 ms at that rate.
    result = run("link_slow: {host: client, after: cm.REP, rate: 10Mbps}",
                 flags=["--set", "hosts.client.steps.0.connect.timeout=16"])
    assert result["metrics"]["setup_max_ns"] < 100e3 and result["metrics"]["latency_max_ns"] > 8.2e6


def test_it_works_on_iwarp(scenario):
    text = WRITES.replace(", timeout: 8", "") + """
    faults:
      - crash: {host: client, after: {packet: rdmap.WRITE, nth: 4}}
    """
    assert document("run", scenario(text), "--set", "transport=iwarp")["packet_counts"]["rdmap.WRITE"] == 4


@pytest.mark.parametrize("after, why", [("cm.REJ", "no packet matched its 'after'"),
                                        ("{packet: rc.WRITE, nth: 11}", "has nth 11 and only 10 matched")])
@pytest.mark.parametrize("kind", ["crash", "link_down"])
def test_one_that_never_strikes_proves_nothing(scenario, kind, after, why):
    fault = f"faults=[{kind}: {{host: server, after: {after}"
    assert why in rdmasim("run", scenario(WRITES), "--set", fault + "}]", status=4).stdout
    rdmasim("run", scenario(WRITES), "--set", fault + ", optional: true}]")


@pytest.mark.parametrize("fault, why", [
    ("crash: {host: server}", "needs the key 'at' or 'after'"),
    ("crash: {host: server, at: 1s, after: cm.REQ}", "give 'at' or 'after', not both"),
    ("link_down: {host: server, at: 1s, after: cm.REQ}", "give 'at' or 'after', not both"),
    ("catastrophic: {host: server, after: {packet: cm.REQ, syndrome: 1}}", "cm.REQ has no field"),
    ("crash: {host: server, after: 5us}", "5us")])
def test_bad_input(scenario, fault, why):
    assert why in rdmasim("run", scenario(WRITES), "--set", f"faults=[{fault}]", status=2).stderr


def test_such_a_run_is_the_same_on_any_number_of_threads(scenario):
    path = scenario("""
        network: {topology: {fat_tree: {k: 8}}}
        traffic: [{pattern: permutation, size: 16KiB}]
        faults: [link_down: {host: h3, after: {packet: rc.WRITE, nth: 200}, for: 5us}]
    """)
    one, two = (document("run", path, "-j", threads) for threads in "12")
    assert one["digest"] == two["digest"] and one["metrics"]["drops"] > 0


def test_a_shrunk_failure_keeps_it(scenario, tmp_path):
    path = scenario("""
        hosts:
          host:
            quirks: [nvme.gives-up-on-stale]
            steps: [nvme_connect: target, nvme_write, nvme_read]
          target: {nvme_target: {}}
        faults:
          - crash: {host: host, after: {packet: rc.SEND, nvme_opcode: 1}, for: 1ms}
    """)
    failure, = document("fuzz", path, "--runs", "1", "--out", tmp_path / "found", status=1)["failures"]
    saved = tmp_path / "found" / failure["file"]
    fault, = yaml.safe_load(saved.read_text())["faults"]
    assert fault["crash"]["after"] == {"packet": "rc.SEND", "nvme_opcode": 1}
    assert failure["rule"] in rdmasim("run", saved, status=1).stdout
