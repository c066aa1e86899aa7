"""A large run is divided into zones, and gives the same bytes on any number of threads.

`./dev races` runs these tests on a program that is built with ThreadSanitizer.
"""
import csv
import json
import os

import pytest

from dissect import dissect, frames, nanoseconds
from program import RELEASE, SANITIZE, rdmasim

PROGRAM = os.environ.get("RDMASIM_UNDER_TEST", RELEASE)

BASE = """
network: {topology: {fat_tree: {k: 8}}, buffer: 300KB}
traffic:
  - {pattern: permutation, size: 100KB}
  - {pattern: incast, to: h5, size: 30KB}
"""
TRAFFIC = "traffic=[{{pattern: {}}}]"
IWARP = "network.transport=iwarp"
COME_AND_GO = "poisson, size: 2KB, load: 5%, duration: 40us"
STORM = "{pattern: connection_storm, to: h100, connections: 300}"
VARIANTS = {
    "pfc": [],
    "credits": ["network.transport=ib"],
    "tail drop": ["network.pfc=false", "network.recovery=selective_repeat"],
    "dcqcn": ["network.congestion=dcqcn", "network.ecn={min: 5KB, max: 50KB}", "watch=[{to: h5}]"],
    "timely": ["network.congestion=timely"],
    "cut through": ["network.switch={cut_through: true, latency: 200ns, alpha: 1}"],
    "a card's timing": ["defaults.profile=connectx3"],
    "loss": ["faults=[drop: {packet: rc.WRITE, probability: 1%}, corrupt: {from: h9, nth: 3}]"],
    "a dead link": ["faults=[link_down: {between: [edge0, agg0], at: 260us, for: 50us}]"],
    "a failed device": ["faults=[catastrophic: {host: h70, at: 5ms}]", "traffic.0.start=5ms",
                        "traffic.0.expect=any"],
    "reads": [TRAFFIC.format("permutation, op: read, size: 20KB, count: 3")],
    "sends": [TRAFFIC.format("permutation, op: send, size: 5KB, count: 9, depth: 2")],
    "atomics": [TRAFFIC.format("incast, to: h0, op: fetch_add, count: 5")],
    "a ring": [TRAFFIC.format("ring_all_reduce, size: 64KB, hosts: 80")],
    "flows that come and go": [TRAFFIC.format("poisson, size: 2KB, load: 5%, duration: 80us")],
    "a star": ["network.topology={star: {hosts: 200}}"],
    "spraying": ["network.routing=spray", "network.spray=reps"],
    "flowlets": ["network.routing=flowlet"],
    "adaptive routing, and a slow link": [
        "network.routing=adaptive", "faults=[link_slow: {between: [edge0, agg0], rate: 10Gbps}]"],
    "a repaired route": ["network.reroute_after=10us", "network.recovery=sack",
                         "faults=[link_down: {between: [edge0, agg0], at: 260us, for: 50us}]"],
    "hpcc": ["network.congestion=hpcc"],
    "dctcp": ["network.congestion=dctcp"],
    "trimming": ["network.congestion=nscc", "network.switch.trimming=true", "network.routing=spray"],
    "copies": ["faults=[duplicate: {probability: 3%}, drop: {probability: 1%}]"],
    "rewrites": ["faults=[rewrite: {packet: rc.WRITE, probability: 5%, set: {mig_req: false}}]"],
    "iwarp": [IWARP],
    "iwarp reads": [IWARP, TRAFFIC.format("permutation, op: read, size: 20KB, count: 3")],
    "iwarp loss and pieces": [IWARP, "faults=[drop: {probability: 1%}, split: {probability: 5%}]"],
    "iwarp flows that come and go": [IWARP, TRAFFIC.format(COME_AND_GO)],
    "iwarp sends that come and go": [IWARP, TRAFFIC.format(COME_AND_GO + ", op: send"),
                                     "defaults.profile=siw"],
    "a storm": [f"traffic.1={STORM}", "faults=[drop: {probability: 1%}]"],
    "an iwarp storm": [IWARP, f"traffic.1={STORM}"],
}


def run(path, settings, *flags, binary=PROGRAM, status=0):
    return rdmasim("run", path, *(f"--set={each}" for each in settings), *flags, binary=binary, status=status)


@pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
def test_every_output_is_the_same_on_any_number_of_threads(scenario, tmp_path, settings):
    path, capture, flows = scenario(BASE), tmp_path / "out.pcapng", tmp_path / "flows.csv"
    unwatched = json.loads(run(path, settings, "--json", "-j2").stdout)
    assert unwatched["division"]["zones"] > 1
    assert unwatched["unverified_bytes"] == 0 < unwatched["metrics"]["flows_completed"]
    outputs = set()
    for threads in ("1", "2", "9"):
        text = run(path, settings, "-j", threads, "--pcap", capture, "--snaplen=96", "--flows", flows,
                   "--show=cqes").stdout
        assert unwatched["digest"] in text
        outputs.add((text, capture.read_bytes(), flows.read_bytes()))
    assert len(outputs) == 1
    assert len(frames(capture)) == unwatched["metrics"]["packets_sent"]


@pytest.mark.parametrize("name", ["tail drop", "flows that come and go"])
def test_another_compiler_divides_a_run_alike(scenario, name):
    arguments = scenario(BASE), VARIANTS[name], "--json", "-j3"
    assert run(*arguments, binary=SANITIZE).stdout == run(*arguments).stdout


@pytest.mark.parametrize("scope", [[], ["--tap=h5"], ["--link=edge1,h5"]], ids=str)
def test_the_capture_of_a_divided_run_is_in_order_and_sound(scenario, capture, scope):
    run(scenario(BASE), VARIANTS["loss"], "-j3", "--pcap", capture, *scope)
    times = [nanoseconds(row) for row in dissect(capture, "frame.time_epoch")]
    assert len(times) > 1000 and times == sorted(times)
    assert json.loads(rdmasim("check", capture, "--json", status=None).stdout)["violations"] == []


def test_a_broken_rule_names_the_frames_that_the_capture_has(scenario, capture):
    settings = ["defaults.quirks=[rc.go-back-0]", "faults=[drop: {packet: rc.WRITE, from: h100, nth: 7}]",
                "network.buffer=16MB"]
    done = run(scenario(BASE), settings, "--json", "-j3", "--pcap", capture, status=1)
    violation, = json.loads(done.stdout)["violations"]
    in_capture, = json.loads(rdmasim("check", capture, "--json", status=1).stdout)["violations"]
    assert violation["frame"] > 100
    assert [violation[key] for key in ("rule", "frame", "evidence", "message")] == [
        in_capture[key] for key in ("rule", "frame", "evidence", "message")]


@pytest.mark.parametrize("scope", [[], ["--tap=h5"], ["--link=edge1,h5"]], ids=str)
def test_a_capture_has_the_handshake_of_every_iwarp_flow(scenario, capture, tmp_path, scope):
    table = tmp_path / "flows.csv"
    run(scenario(BASE), VARIANTS["iwarp flows that come and go"], "-j3", "--pcap", capture, *scope,
        "--flows", table)
    flows = list(csv.DictReader(table.open()))
    assert len(flows) > 1400
    seen = [flow for flow in flows if not scope or "h5" in (flow["from"], flow["to"])]
    checked = json.loads(rdmasim("check", capture, "--json").stdout)
    assert checked["counts"]["connections"] == len(seen)
    for key in (b"MPA ID Req Frame", b"MPA ID Rep Frame"):
        assert sum(key in frame for frame in frames(capture)) == len(seen)


@pytest.mark.parametrize("rule, settings", [
    ("mpa.bad-marker", [IWARP, "defaults.mpa.markers=true", "hosts.h3.quirks=[mpa.markers-drift]",
                        "traffic=[{pattern: incast, to: h120, size: 300, count: 3, expect: any}]"]),
    ("cm.rep-exceeds-req", [f"traffic=[{STORM}]", "hosts.h100.quirks=[cm.rep-not-clamped]",
                            "faults=[rewrite: {packet: cm.REQ, from: h3, set: {initiator_depth: 1}}]"]),
    ("data.not-as-sent", [IWARP, "defaults.mpa.crc=false",
                          "traffic=[{pattern: incast, to: h120, size: 1KB, expect: any}]",
                          "faults=[corrupt: {packet: rdmap.WRITE, from: h3, past_tcp: true}]"]),
])
def test_rules_hold_across_zones(scenario, rule, settings):
    result = json.loads(run(scenario(BASE), settings, "--json", "-j3", status=1).stdout)
    assert result["division"]["zones"] > 1
    assert {violation["rule"] for violation in result["violations"]} == {rule}


def test_a_terminate_for_a_bad_crc_from_another_zone_is_not_called_false(scenario):
    settings = [IWARP, "traffic=[{pattern: incast, to: h120, size: 1KB, count: 2, expect: any}]",
                "faults=[corrupt: {packet: rdmap.WRITE, from: h3, nth: 2, past_tcp: true}]"]
    result = json.loads(run(scenario(BASE), settings, "--json", "-j3").stdout)
    assert result["division"]["zones"] > 1 and result["packet_counts"]["rdmap.TERMINATE"] == 1


def test_a_divided_storm_counts_the_connections_of_every_zone(scenario):
    settings = [f"traffic=[{STORM}]", "traffic.0.expect=any",
                "faults=[drop: {packet: cm.REQ, from: h3}, drop: {packet: cm.REQ, from: h127}]"]
    result = json.loads(run(scenario(BASE), settings, "--json", "-j3").stdout)
    assert result["division"]["zones"] > 1
    # The 127 clients take turns, so h3 has three of the 300 connections and h127 has two.
    keys = "connections", "connect_failures", "qps_left", "cm_ids_left"
    assert [result["metrics"][key] for key in keys] == [295, 5, 0, 0]


def test_expected_packets_are_sought_across_zones(scenario):
    def order(first, second):
        return [f"expect.packets=[{{packet: rc.WRITE, from: {first}}}, {{packet: rc.WRITE, from: {second}}}]",
                "traffic=[{pattern: permutation, size: 8, interval: 1ns}]"]

    run(scenario(BASE), order("h3", "h120"), "-j2")
    run(scenario(BASE), order("h120", "h3"), "-j2", status=1)


@pytest.mark.parametrize("setting", ["network.delay=0ns",
                                     "faults=[drop: {packet: rc.WRITE, nth: 5}]",
                                     "faults=[delay: {packet: rc.WRITE, from: h3, nth: 5, by: 1us}]",
                                     "network.topology.fat_tree.k=4"])
def test_what_cannot_be_divided_takes_the_flag_and_runs_whole(scenario, setting):
    results = [run(scenario(BASE), [setting], "--json", "-j", threads).stdout for threads in "14"]
    assert results[0] == results[1] and "division" not in json.loads(results[0])
