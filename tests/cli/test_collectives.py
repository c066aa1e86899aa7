"""Collectives, held to their arithmetic: who sends how much to whom, and how long that must take."""
import csv
from collections import Counter

import pytest

from program import document, rdmasim

MIB = 1 << 20


@pytest.fixture
def run(scenario, tmp_path):
    """Runs entries of traffic on a star, and returns the result and the table of flows."""
    def run_entries(*entries, hosts=8, flags=(), status=0):
        path = scenario(f"network: {{topology: {{star: {{hosts: {hosts}}}}}}}\ntraffic:\n"
                        + "".join(f"  - {{{entry}}}\n" for entry in entries))
        result = document("run", path, "--flows", tmp_path / "flows.csv", *flags, status=status)
        with (tmp_path / "flows.csv").open(newline="") as file:
            return result, list(csv.DictReader(file))
    return run_entries


def pairs(rows):
    return Counter((int(row["from"][1:]), int(row["to"][1:])) for row in rows)


# Each has the bytes that n ranks send for each byte of `size`, and nccl-tests' size and its factor.
PATTERNS = {
    "all_reduce": lambda n: (2 * (n - 1), 1, 2 * (n - 1) / n),
    "all_reduce, algorithm: tree": lambda n: (2 * (n - 1), 1, 2 * (n - 1) / n),
    "all_gather": lambda n: (n - 1, 1, (n - 1) / n),
    "reduce_scatter": lambda n: (n - 1, 1, (n - 1) / n),
    "broadcast": lambda n: (n - 1, 1, 1),
    "all_to_all": lambda n: (n * (n - 1), n, (n - 1) / n)}


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("ranks, size, count, more", [
    (2, 1, 1, "qps: 1"), (5, 3, 2, "qps: 4"), (7, 100_003, 3, "qps: 3, channels: 2, slice: 1000"),
    (4, 8000, 2, "slice: 1000, op: send"), (3, 700_001, 1, "qps: 1, depth: 1")])
def test_every_byte_is_sent_and_counted_as_nccl_tests_does(run, pattern, ranks, size, count, more):
    result, rows = run(f"pattern: {pattern}, hosts: {ranks}, size: {size}, count: {count}, {more}")
    sent, array, factor = PATTERNS[pattern](ranks)
    assert result["metrics"]["bytes_delivered"] == sent * size * count
    assert result["metrics"]["retransmits"] == 0
    [job] = result["jobs"]
    bits = 8 * array * size * count
    assert job["algorithm_bandwidth_gbps"] == pytest.approx(bits / job["time_ns"], rel=2e-3)
    assert job["bus_bandwidth_gbps"] == pytest.approx(job["algorithm_bandwidth_gbps"] * factor, rel=2e-3)
    assert result["metrics"]["bus_bandwidth_gbps"] == job["bus_bandwidth_gbps"]
    # The table has each flow's mean message, rounded up.
    spare = sum(int(row["size"]) * int(row["count"]) for row in rows) - sent * size * count
    assert 0 <= spare < sum(int(row["count"]) for row in rows)
    assert all(float(row["slowdown"]) >= 0.99 for row in rows)


@pytest.mark.parametrize("pattern", ["all_reduce", "all_gather", "broadcast"])
def test_an_idle_network_gives_nearly_its_rate_and_no_slowdown(run, pattern):
    result, rows = run(f"pattern: {pattern}, hosts: 3, size: 30MiB")
    assert 93 < result["metrics"]["bus_bandwidth_gbps"] < 100 * 4096 / (4096 + 82)
    assert [float(row["slowdown"]) for row in rows] == pytest.approx([1] * len(rows), abs=0.005)


def test_a_ring_sends_nccls_slices_over_each_qp(run):
    _, rows = run("pattern: all_reduce, ranks: [h5, h2, h7], size: 6MiB, qps: 2")
    assert pairs(rows) == {(5, 2): 2, (2, 7): 2, (7, 5): 2}
    # There are four steps of one 2 MiB chunk, which is two slices, and 4 MiB may be in flight.
    assert {(row["size"], row["count"], row["depth"]) for row in rows} == {(str(MIB // 2), "8", "4")}


def test_a_small_ring_takes_a_hop_for_each_step_and_a_tree_one_for_each_level(run):
    hop = 2000
    for algorithm, hops in ("ring", 2 * 15), ("tree", 2 * 4):
        result, _ = run(f"pattern: all_reduce, algorithm: {algorithm}, size: 64, count: 3", hosts=16)
        # The last acknowledgement takes one more.
        assert result["jobs"][0]["time_ns"] == pytest.approx((3 * hops + 1) * hop, rel=0.03)


@pytest.mark.parametrize("ranks, second", [(14, lambda rank: 13 - rank), (13, lambda rank: (rank + 1) % 13)])
def test_the_trees_are_those_that_nccls_source_draws(run, ranks, second):
    parents = {8: 0, 4: 8, 12: 8, 2: 4, 6: 4, 10: 12, 1: 2, 3: 2, 5: 6, 7: 6, 9: 10, 11: 10, 13: 12}
    edges = [(child, parent) for child, parent in parents.items() if child < ranks]
    edges += [(second(child), second(parent)) for child, parent in edges]
    _, rows = run("pattern: all_reduce, algorithm: tree, size: 2KB", hosts=ranks)
    assert pairs(rows) == Counter(edges + [edge[::-1] for edge in edges])
    assert {row["size"] for row in rows} == {"1000"}


@pytest.mark.parametrize("ranks, hosts", [
    ("{step: 8}", [0, 8, 16]), ("{first: h3, count: 3}", [3, 4, 5]),
    ("[h19, {first: h1, last: h6, step: 2}]", [19, 1, 3, 5])])
def test_ranks_may_be_ranges(run, ranks, hosts):
    _, rows = run(f"pattern: broadcast, ranks: {ranks}, size: 1", hosts=20)
    assert list(pairs(rows)) == list(zip(hosts, hosts[1:]))


def test_the_older_patterns_take_ranks_and_have_a_bus_bandwidth(run):
    for pattern, sent in ("ring_all_reduce", 4 * MIB), ("all_to_all", 6 * MIB):
        result, rows = run(f"pattern: {pattern}, ranks: [h1, h3, h5], size: {3 * MIB}")
        assert {row["from"] for row in rows} == {"h1", "h3", "h5"}
        expected = 8 * sent / result["jobs"][0]["time_ns"]
        assert result["metrics"]["bus_bandwidth_gbps"] == pytest.approx(expected, rel=1e-4)


def test_a_size_far_above_a_messages_limit_is_planned_in_full(run):
    flags = ["--set", "time_limit=2ms"]
    result, rows = run("pattern: all_gather, hosts: 2, size: 5TiB, start: 1s", flags=flags, status=1)
    assert [int(row["size"]) * int(row["count"]) for row in rows] == [5 << 39] * 2
    assert (result["jobs"][0]["outcome"], result["metrics"]["bus_bandwidth_gbps"]) == ("UNFINISHED", 0)


def test_the_metric_is_that_of_the_slowest_job(run):
    result, _ = run("name: alone, pattern: all_reduce, ranks: [h0, h1], size: 4MB",
                    "name: a, pattern: all_reduce, ranks: [h2, h3], size: 4MB",
                    "name: b, pattern: all_reduce, ranks: [h2, h3], size: 4MB")
    alone, *shared = [job["bus_bandwidth_gbps"] for job in result["jobs"]]
    assert shared == pytest.approx([alone / 2] * 2, rel=0.05)
    assert result["metrics"]["bus_bandwidth_gbps"] == min(shared)


@pytest.mark.parametrize("pattern", ["all_reduce", "all_reduce, algorithm: tree", "broadcast", "all_to_all"])
def test_a_failed_flow_ends_the_job(run, pattern):
    result, rows = run(f"pattern: {pattern}, qps: 2, size: 20KB, count: 3, expect: any", hosts=5,
                       flags=["--set", "faults=[drop: {from: h1, packet: rc.WRITE}]"])
    outcomes = {row["outcome"] for row in rows}
    assert {"RETRY_EXC_ERR", "STARVED"} <= outcomes <= {"RETRY_EXC_ERR", "STARVED", "SUCCESS"}
    assert (result["jobs"][0]["outcome"], result["metrics"]["bus_bandwidth_gbps"]) == ("FAILED", 0)


@pytest.mark.parametrize("setting", [
    "network.transport=ib", "network.transport=iwarp", "defaults.profile=connectx3",
    "faults=[drop: {packet: rc.WRITE, probability: 2%}]"])
def test_other_networks_and_cards_carry_it(run, setting):
    result, _ = run("name: first, pattern: all_reduce, size: 300001, qps: 2",
                    "after: first, pattern: all_reduce, algorithm: tree, size: 3, qps: 2",
                    hosts=4, flags=["--set", setting])
    assert result["metrics"]["bytes_delivered"] == 6 * 300_004


def test_jobs_in_a_divided_run_give_the_same_on_any_number_of_threads(run):
    entries = ["name: a, pattern: all_reduce, algorithm: tree, size: 20KB, qps: 3",
               "name: b, pattern: all_gather, ranks: {step: 4}, size: 100KB, count: 2",
               "after: [a, b], pattern: all_to_all, ranks: {step: 9}, qps: 2, size: 5KB, count: 2"]
    flags = ["--set", "network.topology={fat_tree: {k: 8}}", "-j"]
    result, rows = run(*entries, flags=[*flags, "1"])
    assert result["division"]["zones"] > 1
    assert result["metrics"]["bytes_delivered"] == 254 * 20_000 + 2 * 31 * 100_000 + 2 * 15 * 14 * 5000
    assert run(*entries, flags=[*flags, "3"]) == (result, rows)


@pytest.mark.parametrize("entry, message", [
    ("pattern: all_reduce, size: 1, ranks: [h1, {count: 2}]", "'h1' is given twice"),
    ("pattern: all_reduce, size: 1, ranks: h1", "at least two"),
    ("pattern: all_reduce, size: 1, ranks: {step: 2, count: 3}", "3 hosts, but the network has only 2"),
    ("pattern: all_reduce, size: 1, ranks: {first: h2, last: h1}", "'last' comes before 'first'"),
    ("pattern: all_reduce, size: 1, ranks: [h0, h1], hosts: 2", "'hosts' or 'ranks', but not both"),
    ("pattern: all_reduce, size: 0", "a size above 0"),
    ("pattern: all_reduce, size: 1, op: read", "'op' is write or send"),
    ("pattern: all_reduce, size: 1000TB, count: 1000000", "above the limit"),
    ("pattern: all_gather, size: 1, algorithm: tree", "only all_reduce has a tree"),
    ("pattern: all_to_all, size: 1, qps: 2, interval: 1us", "starts all its flows at once"),
    ("pattern: incast, to: h0, size: 1, qps: 2", "pattern incast has no use for 'qps'")])
def test_bad_collectives(scenario, entry, message):
    path = scenario(f"network: {{topology: {{star: {{hosts: 4}}}}}}\ntraffic: [{{{entry}}}]")
    error = rdmasim("run", path, status=2).stderr
    assert message in error and "scenario.yaml:2:" in error
