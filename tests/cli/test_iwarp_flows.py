"""On iWARP too, flows after the first 1,024 are connected as they start, and freed when they end."""
import csv

import pytest

from program import document, rdmasim
from test_memory import peak_kibibytes

ARRIVALS = """
    time_limit: 100min
    network: {transport: iwarp, topology: {star: {hosts: 8}}}
    traffic: [{pattern: poisson, size: 1KiB, load: 8%, duration: 400us}]
    """


def flows_of(path, table, *settings):
    result = document("run", path, "--flows", table, *(f"--set={each}" for each in settings))
    return result, list(csv.DictReader(table.open()))


@pytest.mark.parametrize("settings", [
    [],
    ["traffic.0.op=read", "defaults.tcp.ack_on_push=false"],
    ["traffic.0.op=send", "defaults.profile=siw"],
    ["defaults.mpa={peer_to_peer: true, markers: true}"],
    ["defaults.mpa.fall_back=true", "hosts.h2.mpa.revision=1"],
    ["faults=[drop: {probability: 2%}]"],
], ids=str)
def test_flows_start_when_they_would_on_roce_and_deliver_every_byte(scenario, tmp_path, settings):
    path, table = scenario(ARRIVALS), tmp_path / "flows.csv"
    _, on_roce = flows_of(path, table, "network.transport=roce")
    result, flows = flows_of(path, table, *settings)
    assert len(flows) > 2 * 1024
    assert [flow["start_ns"] for flow in flows] == [flow["start_ns"] for flow in on_roce]
    metrics = result["metrics"]
    assert (metrics["bytes_delivered"], result["unverified_bytes"]) == (1024 * len(flows), 0)
    assert (metrics["qps_left"], metrics["qp_errors"]) == (2 * len(flows), 0)


def test_a_host_that_is_down_fails_its_flows_and_delays_no_other(scenario, tmp_path):
    path, table = scenario(ARRIVALS), tmp_path / "flows.csv"
    _, undisturbed = flows_of(path, table)
    _, flows = flows_of(path, table, "traffic.0.expect=any", "faults=[crash: {host: h3, at: 200us}]")
    assert len(flows) == len(undisturbed)
    for flow, usual in zip(flows, undisturbed):
        if "h3" not in (flow["from"], flow["to"]):
            assert (flow["outcome"], flow["start_ns"]) == ("SUCCESS", usual["start_ns"])
        elif int(usual["start_ns"]) > 200_000:
            assert flow["outcome"] != "SUCCESS"


def test_a_fault_that_counts_handshakes_sees_those_of_every_listed_flow(scenario):
    text = """
        network: {transport: iwarp, topology: {star: {hosts: 40}}}
        traffic: [{pattern: all_to_all, size: 8}]
        faults: [drop: {packet: mpa.REQ, nth: 1560}]
        """
    assert document("run", scenario(text))["metrics"]["drops"] == 1


def test_memory_and_ports_are_used_again(scenario, tmp_path):
    """One pair of hosts has 28,232 ephemeral ports, and the longer run about 39,000 flows."""
    text = """
        network: {transport: iwarp, topology: {star: {hosts: 2}}}
        traffic: [{pattern: poisson, to: h0, size: 64, load: 1%%, duration: %dms}]
        expect: {metrics: {flows_completed: {min: %d}}}
        """
    few, many = (peak_kibibytes(tmp_path, "run", scenario(text % (ms, 1900 * ms)), "--ladder=none")
                 for ms in (4, 20))
    assert (many - few) * 1024 / (1900 * 16) < 100


def test_arrivals_have_no_limit(scenario):
    done = rdmasim("run", scenario(ARRIVALS), "--set=traffic.0.duration=1000s", "--set=time_limit=1ms",
                   "--ladder=none", status=1)
    assert "some flows have yet to start" in done.stdout
