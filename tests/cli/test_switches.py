"""Pause thresholds, lane scheduling, the PFC watchdog, marking by rate, and trimming."""
import pytest

from dissect import dissect, frames, numbers, roce_crc_holds
from program import document, rdmasim

TWO_TO_ONE = """
    network: {topology: {star: {hosts: 3}}}
    traffic:
      - {from: h1, to: h0, size: 10MB, priority: 1}
      - {from: h2, to: h0, size: 10MB, priority: 3}
    watch: {ports: [{from: h1}, {from: h2}, {to: h0}], warm_up: 200us, for: 500us}
    """


def ports_of(path, *settings):
    return document("run", path, *(f"--set={setting}" for setting in settings))["watch"]["ports"]


@pytest.mark.parametrize("switch, rates", [("{}", [50, 50]), ("{weights: {3: 4}}", [20, 80]),
                                           ("{strict_priority: [1]}", [100, 0]),
                                           ("{strict_priority: true}", [0, 100])])
def test_lanes_share_a_port_by_priority_and_weight(scenario, switch, rates):
    ports = ports_of(scenario(TWO_TO_ONE), f"network.switch={switch}", "network.switch.xoff=100KB")
    assert [port["gbps"] for port in ports[:2]] == pytest.approx(rates, abs=1.5)


def test_weights_share_bytes_and_not_packets(scenario):
    ports = ports_of(scenario(TWO_TO_ONE), "network.switch={weights: {1: 1, 3: 1}, xoff: 100KB}",
                     "traffic.0.qp={path_mtu: 512}")
    assert [port["gbps"] for port in ports[:2]] == pytest.approx([50, 50], abs=1.5)


@pytest.mark.parametrize("more", ["{}", "{congestion: dcqcn, ecn: {min: 5MB, max: 6MB}}",
                                  "{switch: {alpha: 1}}"])
def test_xoff_and_xon_bound_the_queue_whatever_else_is_set(scenario, more):
    path = scenario(TWO_TO_ONE)
    port = ports_of(path, f"network={more}", "network.topology={star: {hosts: 3}}",
                    "network.switch.xoff=200KB", "network.switch.xon=100KB")[2]
    # Each of two inputs swings between the thresholds. It passes them by half of what a round trip carries.
    assert 400_000 < port["queue_max"] < 400_000 + 2 * 25_000
    assert port["queue_mean"] == pytest.approx(300_000, rel=0.1)


@pytest.mark.parametrize("ecn, queue", [
    ("{min: 100KB, max: 100KB}", 100_000), ("{min: 100KB, max: 100KB, rate: 100Gbps}", 400_000),
    ("[{min: 100KB, max: 100KB, rate: 100Gbps}, {min: 250KB, max: 250KB, rate: 400Gbps}]", 250_000)])
def test_a_port_marks_by_its_own_rate(scenario, ecn, queue):
    path = scenario(f"""
        network: {{topology: {{star: {{hosts: 9}}}}, rate: 400Gbps, congestion: dctcp, ecn: {ecn}}}
        traffic: [{{pattern: incast, to: h0, size: 16MB}}]
        watch: {{ports: [{{to: h0}}], warm_up: 1ms, for: 1ms}}
        """)
    assert ports_of(path)[0]["queue_p50"] == pytest.approx(queue, rel=0.3)


def test_a_scripts_pause_stops_its_priority_for_its_quanta(scenario, capture):
    path = scenario("""
        network: {topology: {star: {hosts: 3}}}
        hosts:
          h0: {scripted: true, steps: [sleep: 1ms, send_packet: {packet: pfc, priority: 3, quanta: 1000}]}
        traffic: [{from: h1, to: h2, size: 1, start: 2ms}]
        watch: {ports: [{to: h0}]}
        """)
    rdmasim("run", path, "--pcap", capture)
    assert numbers(dissect(capture, "macc.cbfc.pause_time.c3"), "macc.cbfc.pause_time.c3") == [1000]


def test_without_the_watchdog_a_pause_storm_holds_up_another_flow():
    metrics = document("run", "fabric/pause-storm", "--set", "watchdog=1s", "--set", "expect={}")["metrics"]
    # The last of ten pauses comes after 1.8 ms, and lasts 65535 quanta of 5.12 ns.
    assert metrics["pfc_storms"] == 0 and metrics["fct_max_ns"] > 2_100_000


def test_the_watchdog_breaks_a_deadlock(scenario):
    count = 5
    links = [f"[h{i}, s{i}], [s{i}, s{(i + 1) % count}]" for i in range(count)]
    path = scenario(f"""
        network:
          topology: {{switches: [{', '.join(f's{i}' for i in range(count))}], links: [{', '.join(links)}]}}
          buffer: 100KB
          recovery: sack
        traffic: [{{pattern: permutation, shift: 2, size: 2MB}}]
        """)
    assert "deadlock" in rdmasim("run", path, status=1).stdout
    assert document("run", path, "--set", "network.switch.pfc_watchdog=1ms")["metrics"]["pfc_storms"] > 0


def test_each_trim_costs_one_retransmission():
    metrics = document("run", "congestion/nscc-trimming")["metrics"]
    assert metrics["trims"] == metrics["retransmits"] > 0


def test_a_trimmed_packet_keeps_its_headers_and_blames_nobody(capture):
    rdmasim("run", "congestion/nscc-trimming", "--set", "traffic.0.size=100KB", "--pcap", capture,
            "--tap", "h0")
    dissect(capture)
    assert all(roce_crc_holds(frame) for frame in frames(capture))
    shown = rdmasim("show", capture).stdout
    assert " size=0 " in shown and " trimmed\n" in shown.replace(" trimmed ", " trimmed\n")
    assert " trimmed=0x" in shown
    assert document("check", capture, status=None)["violations"] == []
