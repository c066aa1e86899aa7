"""`watch`, and the bounds on ports under `expect`."""
import csv

import pytest

from program import document, rdmasim

# Two senders at 100 Gb/s fill one link, so its queue grows by 12.5 KB each microsecond. After 1 MB from each
# it holds 1 MB and the headers, and then it drains in the same time.
TRIANGLE = """
    network: {topology: {star: {hosts: 3}}, buffer: 256MB}
    traffic: [{pattern: incast, to: h0, size: "${size}"}]
    params: {size: 1MB}
    watch: {ports: [{to: h0}, {from: h1}], flows: [{from: h1, to: h0}]}
"""
WIRE_BYTES_PER_BYTE = (4096 + 82) / 4096
DIVIDED = """
    network:
      topology: {leaf_spine: {leaves: 8, spines: 2, hosts_per_leaf: 16}}
      congestion: dcqcn
    traffic:
      - {pattern: incast, to: h0, size: 100KB}
      - {pattern: ring_all_reduce, size: 64KB, hosts: 80}
    watch: {ports: [{to: h0}, {from: leaf3, to: spine1}], flows: [{from: h63, to: h0}], warm_up: 10us}
"""


def series_of(path, tmp_path, *flags):
    result = document("run", path, "--series", tmp_path / "series.csv", *flags)
    with (tmp_path / "series.csv").open(newline="", encoding="utf-8") as file:
        return result, list(csv.DictReader(file))


# The larger run doubles its interval twice, so its later readings must count for more.
@pytest.mark.parametrize("size", [1_000_000, 12_000_000])
def test_a_queue_that_rises_and_falls_evenly_has_a_uniform_distribution(scenario, size):
    port = document("run", scenario(TRIANGLE), "--set", f"size={size}")["watch"]["ports"][0]
    peak = size * WIRE_BYTES_PER_BYTE
    for name, share in {"mean": 0.5, "p50": 0.5, "p95": 0.95, "p99": 0.99, "max": 1}.items():
        assert port[f"queue_{name}"] == pytest.approx(share * peak, abs=0.02 * peak)
    assert (port["from"], port["to"], port["paused"]) == ("switch0", "h0", 0)
    assert port["gbps"] == pytest.approx(100, rel=0.04)


def test_a_watch_leaves_out_the_warm_up_and_ends_on_time(scenario, tmp_path):
    result, rows = series_of(scenario(TRIANGLE), tmp_path, "--set", "watch.warm_up=40us",
                             "--set", "watch.for=20us")
    to_h0, from_h1 = result["watch"]["ports"]
    assert result["watch"]["duration_ns"] == 20_000
    # The first frames need about 1.5 us to reach the switch.
    assert to_h0["queue_mean"] == pytest.approx(12_500 * 48.5, rel=0.03)
    assert to_h0["queue_max"] == pytest.approx(12_500 * 58.5, rel=0.03)
    assert from_h1["gbps"] == pytest.approx(100, rel=0.02)
    assert len(rows) == 3 * 20 and int(rows[0]["time_ns"]) == result["watch"]["start_ns"]
    assert all(int(row["queue_bytes"]) > int(row["queue_mean_bytes"]) for row in rows[:20])


def test_a_sender_that_shares_a_link_under_pfc_is_paused_half_the_time(scenario):
    result = document("run", scenario(TRIANGLE), "--set", "network.buffer=1MB", "--set", "size=8MB",
                      "--set", "watch.warm_up=100us", "--set", "watch.for=1ms")
    sender = result["watch"]["ports"][1]
    assert (sender["gbps"], sender["paused"]) == pytest.approx((50, 0.5), rel=0.05)


def test_a_qps_rate_limit_is_what_its_port_sends(scenario, tmp_path):
    result, rows = series_of(scenario(TRIANGLE), tmp_path, "--set", "network.congestion=dcqcn",
                             "--set", "size=8MB", "--set", "watch.for=1ms")
    limits = [float(row["rate_limit_gbps"]) for row in rows if row["kind"] == "flow"]
    assert limits[0] == 100 and min(limits) < 50
    watch = result["watch"]
    assert watch["flows"][0]["rate_limit_gbps"] == pytest.approx(watch["ports"][1]["gbps"], rel=0.05)


def test_a_flow_that_never_sends_has_no_figures_and_a_warning(scenario):
    result = document("run", scenario(TRIANGLE), "--set", "watch.flows=[{from: h1, to: h2}]")
    assert result["watch"]["flows"][0]["rate_limit_gbps"] is None
    assert "no reading found a QP of h1 with a request to h2" in result["warnings"][0]["message"]


def test_watching_a_divided_run_changes_nothing_on_any_number_of_threads(scenario, tmp_path):
    one, rows = series_of(scenario(DIVIDED), tmp_path, "-j", "1")
    assert one["division"]["zones"] > 1 and one["watch"]["flows"][0]["rate_limit_gbps"] < 100
    assert series_of(scenario(DIVIDED), tmp_path, "-j", "3") == (one, rows)
    unwatched = document("run", scenario(DIVIDED), "--set", "watch=[]")
    assert one.pop("watch") and one == unwatched


@pytest.mark.parametrize("bound, complaint", [
    ("to: h0, queue_p95: {max: 1MB}, gbps: {min: 90}, paused: 0", None),
    ("to: h0, queue_p95: {max: 900KB}", "queue_p95 of the port from switch0 to h0: expected at most 900000"),
    ("from: h2, gbps: {min: 45, max: 55}", None),
    ("from: h2, paused: {min: 1%}", "paused of the port from h2 to switch0: expected at least 0.01, got 0"),
])
def test_expect_bounds_a_port_whether_or_not_it_is_listed(scenario, bound, complaint):
    for watch in [], ["--set", "watch=[]"]:
        done = rdmasim("run", scenario(TRIANGLE), "--set", f"expect.ports=[{{{bound}}}]", *watch,
                       "--ladder", "none", status=1 if complaint else 0)
        assert (complaint or "PASS") in done.stdout and "Port     " in done.stdout


def test_a_bound_without_readings_does_not_pass(scenario):
    result = document("run", scenario(TRIANGLE), "--set", "watch.warm_up=1s",
                      "--set", "expect.ports=[{to: h0, queue_max: {max: 1GB}}]", status=1)
    assert "it has no readings" in result["failures"][0]["message"]
    assert result["watch"]["ports"][0]["queue_max"] is None


@pytest.mark.parametrize("setting, message", [
    ("expect.ports=[{to: h0}]", "this port has no bound"),
    ("expect.ports=[{from: h1, queue_max: 0}]", "a host's port has no queue"),
    ("expect.ports=[{from: h1, to: h0, gbps: 1}]", "there is no link between"),
    ("expect.ports=[{to: h0, paused: 2}]", "it must be from 0 to 1"),
    ("watch.flows=[{from: h1}]", "'to'"),
    ("watch.flows=[{from: h1, to: switch0}]", "switch0"),
    ("watch.flows=[" + "{from: h1, to: h0}," * 65 + "]", "at most 64 flows"),
    ("network.transport=iwarp", "the QPs of iWARP cannot be watched"),
])
def test_bad_keys(scenario, setting, message):
    assert message in rdmasim("run", scenario(TRIANGLE), "--set", setting, status=2).stderr


def test_a_divided_run_gives_the_same_figures_by_arithmetic(scenario, tmp_path):
    result, rows = series_of(scenario(TRIANGLE), tmp_path, "--set", "network.topology={star: {hosts: 128}}",
                             "--set", "network.delay=1300ns", "--set", "traffic.0.senders=40",
                             "--set", "size=100KB")
    assert result["division"]["zones"] == 2
    # Forty senders bring it all in the time that the link takes for one of them.
    peak = 39 * 100_000 * WIRE_BYTES_PER_BYTE
    port = result["watch"]["ports"][0]
    assert (port["queue_p50"], port["queue_p95"]) == pytest.approx((peak / 2, 0.95 * peak), abs=0.02 * peak)
    # A frame is a third of the 12.5 KB that the link carries in a sample.
    rates = [float(row["rate_gbps"]) for row in rows if row["to"] == "h0" and row["kind"] == "port"][5:-5]
    assert len(rates) > 300 and rates == pytest.approx([100] * len(rates), abs=34)
    assert sum(rates) / len(rates) == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize("control", ["dcqcn", "timely", "hpcc", "dctcp", "nscc"])
def test_reading_a_qp_changes_nothing(scenario, control):
    command = ["run", scenario(TRIANGLE), "--set", f"network.congestion={control}", "--set", "size=4MB"]
    assert document(*command)["digest"] == document(*command, "--set", "watch=[]")["digest"]
