"""Tables of flows, time series, and captures of a part."""
import csv

import pytest

from dissect import dissect, numbers
from program import document, rdmasim

INCAST = """
    network: {topology: {star: {hosts: 3}}, buffer: 1MB}
    traffic: [{pattern: incast, to: h0, size: 4MB}]
    watch: [{to: h0}, {from: h1}]
"""


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_each_flow_has_a_row(scenario, tmp_path):
    metrics = document("run", scenario(INCAST), "--flows", tmp_path / "flows.csv")["metrics"]
    rows = table(tmp_path / "flows.csv")
    assert [(row["from"], row["to"], row["size"], row["outcome"]) for row in rows] == [
        ("h1", "h0", "4000000", "SUCCESS"), ("h2", "h0", "4000000", "SUCCESS")]
    assert max(int(row["fct_ns"]) for row in rows) == metrics["fct_max_ns"]
    for row in rows:
        assert float(row["slowdown"]) == pytest.approx(2, rel=0.03)
        assert float(row["goodput_gbps"]) == pytest.approx(32e6 / int(row["fct_ns"]), rel=1e-4)


def test_a_host_name_is_no_formula(scenario, tmp_path):
    path = scenario("""
        hosts: {"=cmd|' /c calc'!A0": {}, 'b,"c"': {}}
        traffic: [{pattern: permutation, size: 1}]
    """)
    rdmasim("run", path, "--flows", tmp_path / "flows.csv")
    assert [row["from"] for row in table(tmp_path / "flows.csv")] == ["'=cmd|' /c calc'!A0", 'b,"c"']


def test_the_series_show_a_full_link_and_a_sender_paused_half_the_time(scenario, tmp_path):
    rdmasim("run", scenario(INCAST), "--series", tmp_path / "series.csv")
    rows = [row for row in table(tmp_path / "series.csv") if 100_000 < int(row["time_ns"]) < 500_000]

    def mean(port, column):
        values = [float(row[column]) for row in rows if row["from"] == port]
        return sum(values) / len(values)
    assert mean("switch0", "rate_gbps") == pytest.approx(100, rel=0.01)
    assert mean("h1", "rate_gbps") == pytest.approx(50, rel=0.05)
    assert mean("h1", "paused_ns") / mean("h1", "interval_ns") == pytest.approx(0.5, rel=0.1)
    assert 50_000 < mean("switch0", "queue_bytes") < 1_000_000


def test_the_series_stay_short_and_can_be_cut(scenario, tmp_path):
    for settings, span in ([], 65e6), (["--set", "watch={ports: [{to: h0}, {from: h1}], for: 1ms}"], 1e6):
        rdmasim("run", scenario(INCAST), "--set", "traffic.0.size=400MB", *settings, "--series",
                tmp_path / "series.csv")
        rows = table(tmp_path / "series.csv")
        assert 2 * 256 <= len(rows) <= 2 * 512
        assert int(rows[-1]["time_ns"]) == pytest.approx(span, rel=0.01)


@pytest.mark.parametrize("setting", ["network.congestion=dcqcn", "network.transport=ib",
                                     "defaults.profile=connectx5"])
def test_watching_and_capturing_change_nothing(scenario, capture, setting):
    command = ["run", scenario(INCAST), "--set", setting]
    unobserved = document(*command, "--set", "watch=[]")
    observed = document(*command, "--pcap", capture, "--link", "h0,switch0")
    assert observed.pop("watch") and observed == unobserved


def test_a_link_shows_its_own_frames_with_their_marks(scenario, capture):
    metrics = document("run", scenario(INCAST), "--set", "network.congestion=dcqcn",
                       "--set", "network.buffer=32MB",
                       "--pcap", capture, "--link", "switch0,h0")["metrics"]
    rows = dissect(capture, "ip.dsfield.ecn", "ip.dsfield.dscp", "ip.len", "infiniband.bth.opcode")
    assert numbers(rows, "ip.dsfield.ecn").count(3) == metrics["ecn_marks"] > 0
    cnps = [(row["ip.dsfield.dscp"], row["ip.len"]) for row in rows if row["infiniband.bth.opcode"] == "129"]
    assert cnps == [("48", "60")] * metrics["cnps"]
    assert document("check", capture)["violations"] == []
    rdmasim("run", scenario(INCAST), "--pcap", capture, "--link", "switch0,h1")
    assert {row["ip.src"] for row in dissect(capture, "ip.src")} == {"10.0.0.1", "10.0.0.2", ""}


@pytest.mark.parametrize("transport, wrapping", [("roce", 0), ("ib", 16)])
def test_a_snap_length_keeps_the_headers(scenario, capture, transport, wrapping):
    rdmasim("run", scenario(INCAST), "--set", f"network.transport={transport}",
            "--set", "traffic.0.size=8KiB",
            "--pcap", capture, "--snaplen", "96")
    assert capture.stat().st_size < 2000
    assert max(numbers(dissect(capture, "frame.cap_len"), "frame.cap_len")) <= 96 + wrapping
    sizes = [packet["size"] for packet in document("show", capture)["packets"]
             if packet["name"] == "rc.WRITE"]
    assert sizes == [4096] * 4


@pytest.mark.parametrize("flags, message", [
    (["--link", "h0,h1"], "--link: there is no link between 'h0' and 'h1'"),
    (["--link", "h0"], "--link: expected the link's two ends"),
    (["--link", "h0,swich0"], "did you mean 'switch0'?"),
    (["--set", "watch=[]", "--series", "s.csv"], "--series: the scenario watches no port"),
    (["--set", "watch=[{from: switch0}]"], "a port needs 'from' and 'to'"),
    (["--flows", "scenario.yaml"], "--flows: it would overwrite"),
])
def test_bad_flags(scenario, capture, tmp_path, flags, message):
    done = rdmasim("run", scenario(INCAST), "--pcap", capture, *flags, status=2, cwd=tmp_path)
    assert message in done.stderr
    assert list(capture.parent.iterdir()) == []


def slowdowns(path, tmp_path):
    rdmasim("run", path, "--flows", tmp_path / "flows.csv")
    return [float(row["slowdown"]) for row in table(tmp_path / "flows.csv")]


@pytest.mark.parametrize("text", [
    """
    network:
      topology:
        switches: [left, right, slow, fast]
        links: [[h0, left], [h1, right], {between: [left, slow], rate: 25Gbps}, [left, fast], [right, slow],
                [right, fast]]
    traffic: [{pattern: poisson, to: h1, size: 1MB, load: 0.1%, duration: 2s}]
    """,
    "network: {topology: {star: {hosts: 8}}}\ntraffic: [{pattern: ring_all_reduce, size: 64KB}]",
    "traffic: [{pattern: ping_pong, from: h0, to: h1, size: 64, count: 64}]",
    "traffic: [{from: h0, to: h1, size: 4KiB, count: 100, depth: 1}]",
    "traffic: [{from: h0, to: h1, op: read, size: 64, count: 100, qp: {max_rd_atomic: 1}}]",
], ids=["unequal-paths", "ring", "ping-pong", "depth", "read-depth"])
def test_flows_that_meet_no_other_have_a_slowdown_of_one(scenario, tmp_path, text):
    found = slowdowns(scenario(text), tmp_path)
    assert found and found == pytest.approx([1] * len(found), abs=0.06)


@pytest.mark.parametrize("traffic", [
    "{from: h0, to: h1, size: 4KiB, count: 100, depth: 1, priority: 3}",
    "{from: h0, to: h1, op: read, size: 64, count: 50, qp: {max_rd_atomic: 2}}",
    "{pattern: ring_all_reduce, size: 64KB}",
    "{pattern: ping_pong, from: h0, to: h1, size: 64, count: 8}",
    "{pattern: poisson, load: 0.5, duration: 1ms, sizes: web_search}",
])
def test_a_table_of_flows_plays_the_same_traffic(scenario, tmp_path, traffic):
    network = "network: {topology: {star: {hosts: 4}}}\n"
    rdmasim("run", scenario(f"{network}traffic: [{traffic}]"), "--flows", tmp_path / "first.csv")
    rdmasim("run", scenario(network + "traffic: [csv: first.csv]"), "--flows", tmp_path / "second.csv")
    first = table(tmp_path / "first.csv")
    assert first and first == table(tmp_path / "second.csv")


def test_a_host_of_an_hpcc_topology_uses_both_its_links(scenario, tmp_path):
    links = "".join(f"{host} {switch} 25Gbps 1000ns 0\n" for host in (0, 1) for switch in (2, 3))
    scenario("4 2 4\n2 3\n" + links, "topology.txt")
    flows = "{from: h0, to: h1, size: 2MB}, " * 8
    result = document("run", scenario(f"network: {{topology: {{hpcc: topology.txt}}}}\ntraffic: [{flows}]"))
    assert 45 < result["metrics"]["goodput_gbps"] < 50
