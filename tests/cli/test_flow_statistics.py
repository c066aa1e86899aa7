"""Slowdown by flow size, and the warm-up cut, held to the table of flows."""
import csv
import math

import pytest

from program import document, rdmasim

LOAD = """
    network: {topology: {star: {hosts: 6}}}
    traffic:
      - {pattern: poisson, load: 60%, duration: 200us, sizes: [[100, 0], [10KB, 0.7], [100KB, 1]]}
    statistics: {size_bins: [10KB, 50KB, 1MB]}
"""


def run_with_flows(path, tmp_path, *flags):
    result = document("run", path, "--flows", tmp_path / "flows.csv", *flags)
    with (tmp_path / "flows.csv").open(newline="") as file:
        return result, list(csv.DictReader(file))


def figures(rows):
    values = sorted(float(row["slowdown"]) for row in rows)
    return {"mean": pytest.approx(sum(values) / len(values), abs=0.00051),
            **{f"p{rank}": values[math.ceil(len(values) * rank / 100) - 1] for rank in (50, 95, 99)}}


@pytest.mark.parametrize("warm_up", [0, 80_000])
def test_the_statistics_are_those_of_the_flows_after_the_warm_up(scenario, tmp_path, warm_up):
    result, rows = run_with_flows(scenario(LOAD), tmp_path, "--set", f"statistics.warm_up={warm_up}ns")
    counted = [row for row in rows if int(row["start_ns"]) >= warm_up]
    assert (len(counted) < len(rows)) == (warm_up > 0)
    metrics = result["metrics"]
    assert metrics["flows_completed"] == len(counted) > 100
    assert metrics["fct_max_ns"] == max(int(row["fct_ns"]) for row in counted)
    assert {name: metrics[f"slowdown_{name}"] for name in ("mean", "p50", "p95", "p99")} == figures(counted)
    expected = []
    for least, most in (0, 10_000), (10_001, 50_000), (50_001, 1_000_000):
        within = [row for row in counted if least <= int(row["size"]) <= most]
        expected.append({"min_bytes": least, "max_bytes": most, "flows": len(within), **figures(within)})
    empty = {"min_bytes": 1_000_001, "max_bytes": None, "flows": 0, **dict.fromkeys(figures(rows))}
    assert result["slowdown_by_size"] == [*expected, empty]


def test_a_flow_goes_by_all_its_bytes_and_an_edge_belongs_to_the_bin_below(scenario):
    path = scenario("traffic: [{from: h0, to: h1, size: 1KB, count: 10}, {from: h1, to: h0, size: 10001}]")
    bins = document("run", path)["slowdown_by_size"]
    assert [(one["max_bytes"], one["flows"]) for one in bins if one["flows"]] == [(10_000, 1), (30_000, 1)]
    report = rdmasim("run", path).stdout
    assert "3 KB to 10 KB" in report and "10 KB to 30 KB" in report and "100 KB" not in report


@pytest.mark.parametrize("bound, status, message", [
    ("{size: 1KB, p95: {min: 1.5}, mean: {min: 1}}", 0, "PASS"),
    ("{size: 20KB, p95: {max: 1}}", 1, "p95 slowdown of flows of 10 KB to 50 KB: expected at most 1, got"),
    ("{size: 2MB, p50: {min: 1}}", 1, "no traffic flow of over 1 MB completed"),
    ("{size: 2MB}", 2, "this bounds nothing")])
def test_expect_bounds_a_bin(scenario, bound, status, message):
    done = rdmasim("run", scenario(LOAD), "--set", f"expect.slowdown=[{bound}]", status=status)
    assert message in done.stdout + done.stderr


def test_edges_must_rise(scenario):
    done = rdmasim("run", scenario(LOAD), "--set", "statistics.size_bins=[1MB, 1000KB]", status=2)
    assert "each size must be above the one before it" in done.stderr
