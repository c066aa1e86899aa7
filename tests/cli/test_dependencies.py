"""Entries of traffic that wait for one another, the ports that flows take, and the table of flows."""
import csv

import pytest

from program import document, rdmasim


@pytest.fixture
def run(scenario, tmp_path):
    """Runs entries of traffic, and returns the jobs by name, the table of flows and the result."""
    def run_entries(*entries, topology="{star: {hosts: 4}}", flags=(), status=0):
        path = scenario(f"network: {{topology: {topology}}}\ntraffic:\n"
                        + "".join(f"  - {{{entry}}}\n" for entry in entries))
        result = document("run", path, "--flows", tmp_path / "flows.csv", *flags, status=status)
        with (tmp_path / "flows.csv").open(newline="") as file:
            return {job["name"]: job for job in result["jobs"]}, list(csv.DictReader(file)), result
    return run_entries


def end_of(job):
    return job["start_ns"] + job["time_ns"]


@pytest.mark.parametrize("transport", ["roce", "iwarp"])
def test_a_start_counts_from_the_last_of_the_ends_that_it_waits_for(run, transport):
    jobs, rows, _ = run("name: last, after: [short, long], start: 7us, from: h3, to: h0, size: 1KB",
                        "name: short, after: first, from: h0, to: h1, size: 1KB",
                        "name: long, after: first, pattern: incast, to: h2, size: 50KB, interval: 1us",
                        "name: first, start: 5us, from: h0, to: h1, size: 10KB",
                        flags=["--set", f"network.transport={transport}"])
    assert jobs["first"]["start_ns"] == 5000
    assert jobs["short"]["start_ns"] == jobs["long"]["start_ns"]
    assert jobs["long"]["start_ns"] == pytest.approx(end_of(jobs["first"]), abs=1)
    assert jobs["last"]["start_ns"] == pytest.approx(end_of(jobs["long"]) + 7000, abs=1)
    assert [row["name"] for row in rows] == ["last", "short", "long", "long", "long", "first"]
    assert [int(row["start_ns"]) - jobs["long"]["start_ns"] for row in rows[2:5]] == [0, 1000, 2000]


KINDS = ["pattern: poisson, load: 30%, duration: 20us, size: 5KB",
         "pattern: ping_pong, from: h0, to: h1, size: 8, count: 3",
         "pattern: ring_all_reduce, size: 8KB", "pattern: all_reduce, size: 8KB",
         "pattern: nvme, to: h3, senders: 2, op: read, size: 4KiB",
         "pattern: connection_storm, to: h3, connections: 3"]


@pytest.mark.parametrize("kind", KINDS)
def test_any_entry_waits_and_is_waited_for(run, kind):
    jobs, _, _ = run("name: a, start: 50ms, from: h0, to: h1, size: 1KB", f"name: b, after: a, {kind}",
                     "name: c, after: b, start: 1us, from: h0, to: h1, size: 1KB")
    assert -1 <= jobs["b"]["start_ns"] - end_of(jobs["a"]) < 5000
    assert jobs["b"]["time_ns"] > 4000
    assert jobs["c"]["start_ns"] == pytest.approx(end_of(jobs["b"]) + 1000, abs=1)


def test_arrivals_without_a_flow_do_not_hold_up_what_follows(run):
    jobs, rows, _ = run("name: a, from: h0, to: h1, size: 1KB",
                        "name: b, after: a, pattern: poisson, load: 1%, duration: 1ns, size: 1GB",
                        "name: c, after: b, from: h0, to: h1, size: 1KB")
    assert len(rows) == 2 and jobs["c"]["start_ns"] == pytest.approx(end_of(jobs["a"]), abs=1)


@pytest.mark.parametrize("kind", [*KINDS, "pattern: permutation, size: 1, hosts: 4"])
def test_what_waits_for_a_failure_is_starved(run, kind):
    jobs, rows, _ = run("name: a, from: h2, to: h1, size: 1KB, expect: RETRY_EXC_ERR",
                        "name: other, from: h0, to: h3, size: 1KB", f"name: b, after: [a, other], {kind}",
                        "name: c, after: b, from: h0, to: h1, size: 1KB",
                        flags=["--set", "faults=[drop: {from: h2, packet: rc.WRITE}]"])
    assert [job["outcome"] for job in jobs.values()] == ["FAILED", "SUCCESS", "STARVED", "STARVED"]
    assert {row["outcome"] for row in rows[2:]} == {"STARVED"}


def chain(length):
    return ["name: j0, from: h0, to: h1, size: 1, expect: any",
            *(f"name: j{i}, after: j{i - 1}, start: 3us, from: h{i % 2 * 69}, to: h1, size: 1, op: send"
              for i in range(1, length))]


def test_a_long_chain_keeps_its_gaps_in_a_divided_run(run):
    jobs, _, result = run(*chain(1200), topology="{fat_tree: {k: 8}}")
    assert result["division"]["zones"] > 1
    gaps = [jobs[f"j{i + 1}"]["start_ns"] - end_of(jobs[f"j{i}"]) for i in range(1199)]
    assert set(gaps) <= {3000, 3001}


@pytest.mark.parametrize("setting, status, outcome", [
    ("faults=[drop: {from: h0}]", 0, "STARVED"), ("time_limit=1us", 1, "UNFINISHED")])
def test_a_long_chain_is_starved_or_left_unfinished_to_its_end(run, setting, status, outcome):
    _, rows, _ = run(*chain(1200), topology="{star: {hosts: 70}}", flags=["--set", setting], status=status)
    assert [row["outcome"] for row in rows[1:]] == [outcome] * 1199


@pytest.mark.parametrize("entries, message", [
    (["name: one", "after: won"], "3:13: unknown traffic entry 'won'"),
    (["after: one"], "2:13: no entry of 'traffic' has the name 'one'"),
    (["name: a", "name: a"], "has the name 'a' already"),
    (["name: a, after: a"], "2:22: 'a' waits for itself"),
    (["after: a", "name: a, after: b", "name: b, after: a"], "3:22: 'a' waits for 'b', which waits for 'a'")])
def test_bad_names(scenario, entries, message):
    lines = [f"  - {{{entry}, from: h0, to: h1, size: 1}}\n" for entry in entries]
    path = scenario("traffic:\n" + "".join(lines))
    assert message in rdmasim("run", path, status=2).stderr


@pytest.mark.parametrize("bounds, status, message", [
    ("{sum: {time: {max: 1ms}, bus_bandwidth_gbps: {min: 80}}}", 0, "Job      sum: "),
    ("{sum: {time: {max: 1us}}}", 1, "the time in ns of 'sum': expected at most 1000, got"),
    ("{sum: {bus_bandwidth_gbps: {min: 100}}}", 1, "bus_bandwidth_gbps of 'sum': expected at least 100, got"),
    ("{copy: {bus_bandwidth_gbps: 1}}", 2, "'copy' is not a collective"),
    ("{sun: {time: 1s}}", 2, "did you mean 'sum'")])
def test_expect_bounds_a_job(scenario, bounds, status, message):
    path = scenario("""
        traffic:
          - {name: sum, pattern: all_reduce, size: 2MB}
          - {name: copy, from: h0, to: h1, size: 1}
    """)
    done = rdmasim("run", path, "--set", f"expect.jobs={bounds}", status=status)
    assert message in done.stdout + done.stderr


@pytest.mark.parametrize("transport", ["roce", "ib"])
def test_a_flow_keeps_the_first_ports_unless_they_do_not_reach_its_peer(run, transport):
    links = "[h0, nv0], [h0, rail], [h1, nv1], [h1, rail], [h2, nv0], [h2, rail], [h3, rail]"
    _, rows, _ = run(*(f"from: h0, to: {peer}, size: 1KB" for peer in ("h1", "h2", "h2", "h3")),
                     topology=f"{{switches: [nv0, nv1, rail], links: [{links}]}}",
                     flags=["--set", f"network.transport={transport}"])
    assert [row["path"] for row in rows] == ["h0 rail h1", "h0 nv0 h2", "h0 nv0 h2", "h0 rail h3"]


def test_on_rails_a_flow_within_a_server_takes_the_scale_up_link(run):
    _, rows, _ = run(*(f"from: h0, to: {peer}, size: 1MB" for peer in ("h1", "h2", "h3")),
                     topology="{rails: {servers: 2, gpus: 2, spines: 1}}")
    assert [len(row["path"].split()) for row in rows] == [3, 3, 5]
    assert float(rows[0]["goodput_gbps"]) > 1000 > 100 > float(rows[1]["goodput_gbps"])


def test_poissons_load_leaves_out_the_scale_up_link(run):
    _, _, result = run("pattern: poisson, load: 10%, duration: 500us, size: 10KB",
                       topology="{rails: {servers: 2, gpus: 2, spines: 1}}")
    assert result["metrics"]["bytes_delivered"] == pytest.approx(4 * 0.1 * 100e9 / 8 * 500e-6, rel=0.2)


def test_the_table_has_ideal_times_paths_and_retransmissions_and_plays_again(run, tmp_path):
    topology = "{leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 2}}"
    flags = ["--set", "faults=[drop: {from: h0, packet: rc.WRITE, nth: 2}]"]
    _, rows, result = run("name: '=a', from: h0, to: h2, size: 20KB",
                          "after: '=a', start: 1us, from: h1, to: h0, size: 20KB",
                          topology=topology, flags=flags)
    assert [(row["id"], row["path"], row["name"]) for row in rows] == [
        ("1", "h0 leaf0 spine0 leaf1 h2", "'=a"), ("2", "h1 leaf0 h0", "")]
    assert [int(row["retransmits"]) for row in rows] == [result["metrics"]["retransmits"], 0] != [0, 0]
    for row in rows:
        assert int(row["fct_ns"]) / int(row["ideal_ns"]) == pytest.approx(float(row["slowdown"]), abs=0.001)
    (tmp_path / "flows.csv").rename(tmp_path / "first.csv")
    _, again, _ = run("csv: first.csv", topology=topology, flags=flags)
    assert again == [{**row, "name": ""} for row in rows]


def test_sprayed_flows_have_no_one_path(run):
    _, rows, _ = run("from: h0, to: h2, size: 20KB", flags=["--set", "network.routing=spray"],
                     topology="{leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2}}")
    assert (rows[0]["outcome"], rows[0]["path"]) == ("SUCCESS", "")
