"""Spraying, flowlets, adaptive routing, slow and dead links, and the shapes of clusters."""
import collections

import pytest

from dissect import dissect, numbers
from program import document, rdmasim

TWO_LEAVES = """
    network: {topology: {leaf_spine: {leaves: 2, spines: 4, hosts_per_leaf: 4}}}
    traffic: [{from: h0, to: h4, size: 4MiB}]
    """
UPLINKS = "watch=[" + ", ".join(f"{{from: leaf0, to: spine{spine}}}" for spine in range(4)) + "]"
# A packet of 4096 bytes has 82 more on the wire, and 20 for its placement.
SPRAYED_WIRE_BYTES = 4096 + 82 + 20


def run(path, *settings, **options):
    return document("run", path, *(f"--set={setting}" for setting in settings), **options)


def uplink_shares(path, *settings):
    rates = [port["gbps"] for port in run(path, UPLINKS, *settings)["watch"]["ports"]]
    return [rate / sum(rates) for rate in rates]


@pytest.mark.parametrize("routing, used", [("ecmp", 1), ("flowlet", 1), ("spray", 4), ("adaptive", 4)])
def test_a_busy_flow_uses_one_uplink_or_all(scenario, routing, used):
    shares = uplink_shares(scenario(TWO_LEAVES), f"network.routing={routing}")
    assert sorted(shares) == pytest.approx([0] * (4 - used) + [1 / used] * used, abs=0.06)


@pytest.mark.parametrize("interval, used", [("20us", 1), ("200us", 4)])
def test_only_a_gap_starts_a_new_flowlet(scenario, interval, used):
    path = scenario(f"""
        network: {{topology: {{leaf_spine: {{leaves: 2, spines: 4, hosts_per_leaf: 1}}}}, routing: flowlet}}
        hosts:
          h0:
            steps:
              - pair: h1
              - repeat: {{times: 40, steps: [write: {{remote: h1.a}}, poll, sleep: {interval}]}}
          h1: {{steps: [mr: {{name: a, size: 64}}, pair: h0]}}
        """)
    assert sum(share > 0 for share in uplink_shares(path)) == used


def test_oblivious_spraying_uses_each_entropy_once_a_round(scenario, capture):
    rdmasim("run", scenario(TWO_LEAVES),
            "--set", "network={topology: star, routing: spray, spray: {entropies: 16}}",
            "--set", "traffic=[{from: h0, to: h1, size: 256KiB}]", "--pcap", capture)
    rows = [row for row in dissect(capture, "udp.srcport", "infiniband.bth.opcode")
            if row["infiniband.bth.opcode"] != "17"]
    ports = numbers(rows, "udp.srcport")
    assert len(ports) == 64 and min(ports) >= 0xc000
    for start in range(0, 64, 16):
        assert collections.Counter(ports[start:start + 16]) == collections.Counter(set(ports))


@pytest.mark.parametrize("balance", ["reps", "bitmap", "mixed"])
def test_feedback_steers_packets_off_a_slow_link(scenario, balance):
    settings = ["network.routing=spray", "network.congestion=nscc", "network.sack.ack_every=1",
                "faults=[link_slow: {between: [leaf0, spine0], rate: 10Gbps}]"]
    path = scenario(TWO_LEAVES)
    oblivious = run(path, *settings)["metrics"]["goodput_gbps"]
    # A quarter of the packets at 10 Gb/s holds the whole flow to 40.
    assert oblivious < 42
    assert run(path, *settings, f"network.spray={balance}")["metrics"]["goodput_gbps"] > 1.5 * oblivious


def test_adaptive_routing_leaves_a_dead_uplink_at_once(scenario):
    shares = uplink_shares(scenario(TWO_LEAVES), "network.routing=adaptive", "network.reroute_after=1us",
                           "faults=[link_down: {between: [leaf0, spine2]}]")
    assert shares == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3], abs=0.06)


@pytest.mark.parametrize("transport", ["ib", "iwarp"])
def test_adaptive_routing_works_on_the_other_transports(scenario, transport):
    shares = uplink_shares(scenario(TWO_LEAVES), "network.routing=adaptive", f"network.transport={transport}")
    assert min(shares) > 0.15


def test_going_back_makes_reordering_dear(scenario):
    settings = ["network.routing=spray", "traffic=[{pattern: permutation, size: 200KB}]"]
    assert run(scenario(TWO_LEAVES), *settings)["metrics"]["retransmits"] == 0
    going_back = run(scenario(TWO_LEAVES), *settings, "network.recovery=go_back_n", status=None)
    assert going_back["metrics"]["retransmits"] > 0


def test_a_dead_link_loses_packets_only_until_routes_are_repaired(scenario):
    # The flow sends 100 Gb/s for 20 us, and a quarter of that goes to the dead link.
    lost = 20e-6 * 100e9 / 8 / SPRAYED_WIRE_BYTES / 4
    metrics = run(scenario(TWO_LEAVES), "network.routing=spray", "network.reroute_after=20us",
                  "faults=[link_down: {between: [leaf1, spine0], at: 100us}]")["metrics"]
    assert 0.5 * lost < metrics["retransmits"] < 2 * lost


def test_a_link_that_returns_is_used_again_after_the_same_time(scenario):
    settings = ["network.routing=spray", "network.reroute_after=200us",
                "faults=[link_down: {between: [leaf0, spine0], for: 300us}]", "traffic.0.start=250us"]
    path = scenario(TWO_LEAVES)
    for warm_up, is_used in ("0", False), ("260us", True):
        watch = f"watch={{ports: [{{from: leaf0, to: spine0}}], warm_up: {warm_up}, for: 50us}}"
        assert (run(path, *settings, watch)["watch"]["ports"][0]["gbps"] > 0) == is_used


def test_a_link_is_slow_for_the_time_given(scenario):
    path = scenario("traffic: [{from: h0, to: h1, size: 10MB}]")
    plain = run(path)["metrics"]["fct_max_ns"]
    slowed = run(path, "faults=[link_slow: {host: h0, rate: 25Gbps, at: 100us, for: 200us}]")["metrics"]
    assert slowed["fct_max_ns"] - plain == pytest.approx(150_000, abs=1500)
    back_only = run(path, "faults=[link_slow: {host: h1, rate: 25Gbps, one_way: true}]")["metrics"]
    assert back_only["fct_max_ns"] - plain < 100


@pytest.mark.parametrize("peer, links", [("h1", 2), ("h4", 2), ("h5", 4), ("h8", 4)])
def test_on_rails_a_flow_takes_the_scale_up_link_or_its_rail(scenario, peer, links):
    path = scenario(f"""
        network: {{topology: {{rails: {{servers: 4, gpus: 4, spines: 2, servers_per_leaf: 2}}}}}}
        traffic: [{{from: h0, to: {peer}, size: 4MiB}}]
        """)
    metrics = run(path)["metrics"]
    assert metrics["data_packet_hops"] == 1024 * links
    assert (metrics["goodput_gbps"] > 100) == (peer == "h1")


@pytest.mark.parametrize("peer, links", [("h1", 2), ("h2", 4), ("h4", 6)])
def test_a_clos_has_three_tiers(scenario, peer, links):
    path = scenario(f"""
        network:
          topology: {{clos: {{pods: 2, edges_per_pod: 2, aggs_per_pod: 2, cores: 4, hosts_per_edge: 2}}}}
        traffic: [{{from: h0, to: {peer}, size: 64}}]
        """)
    assert run(path)["metrics"]["data_packet_hops"] == links


@pytest.mark.parametrize("setting, words", [
    ("network={transport: ib, routing: spray}", "needs 'transport: roce'"),
    ("network.spray.entropies=100", "power of two"),
    ("network={congestion: nscc, recovery: go_back_n}", "nscc needs 'recovery: sack'"),
    ("network={switch: {trimming: true}, pfc: true}", "only lossy queues trim"),
    ("network={transport: iwarp, window: bdp}", "TCP's"),
    ("network.window=0bdp", "from 0.01 to 1000"),
    ("network.switch={xoff: 1KB, xon: 2KB}", "above 'xoff'"),
    ("network={transport: ib, switch: {xoff: 1KB}}", "no PFC"),
    ("network.ecn=[{rate: 100Gbps}, {min: 1KB}]", "'rate' of its own"),
    ("network.topology={rails: {servers: 16000, gpus: 8000, spines: 1}}", "exceed the limit"),
    ("network.topology={clos: {pods: 2, edges_per_pod: 1, aggs_per_pod: 2, cores: 3, hosts_per_edge: 1}}",
     "multiple"),
    ("faults=[link_slow: {host: h0, rate: 200Gbps}]", "above the link's own rate")])
def test_what_cannot_be_is_refused(scenario, setting, words):
    path = scenario("traffic: [{from: h0, to: h1, size: 1}]")
    assert words in rdmasim("run", path, "--set", setting, status=2).stderr
