"""Memory follows what is open, and freeing what is closed changes no result."""
import csv
import json
import subprocess

import pytest

from program import PATIENCE, RELEASE, document, rdmasim


def peak_kibibytes(tmp_path, *arguments):
    """GNU time does the waiting, since a child of Python would start with Python's peak memory."""
    report = tmp_path / "peak"
    subprocess.run(["time", "-o", report, "-f", "%M", RELEASE, *arguments], stdout=subprocess.DEVNULL,
                   check=True, timeout=PATIENCE)
    return int(report.read_text())


def connections(count, then="", server_then="", pause="0ms"):
    return f"""
        time_limit: 1000min
        hosts:
          client:
            steps:
              - repeat:
                  times: {count}
                  steps: [connect: {{to: server, port: 1}}, send, poll, disconnect, sleep: {pause}]
              {then}
          server:
            steps:
              - repeat:
                  times: {count}
                  steps: [accept: {{port: 1, recv: {{count: 2}}}}, wait: DISCONNECTED]
              {server_then}
        """


@pytest.mark.parametrize("transport", ["roce", "iwarp"])
@pytest.mark.parametrize("pause, kibibytes", [("20ms", 0.5), ("0ms", 5)], ids=["ended", "in time-wait"])
def test_a_closed_connection_keeps_little(scenario, tmp_path, transport, pause, kibibytes):
    few, many = (peak_kibibytes(tmp_path, "run", scenario(connections(count, pause=pause)), "--ladder=none",
                                f"--set=network.transport={transport}") for count in (10_000, 50_000))
    assert (many - few) / 40_000 < kibibytes


@pytest.mark.parametrize("transport", ["roce", "iwarp"])
def test_freeing_closed_connections_shows_in_no_result(scenario, transport):
    # A host that destroys objects itself keeps its connections, and a channel costs no time or command.
    keep = "- repeat: {times: 0, steps: [cq: {name: c, channel: ch}, destroy_channel: ch]}"
    freed, kept = (document("run", scenario(text), f"--set=network.transport={transport}")
                   for text in (connections(3000), connections(3000, keep, keep)))
    assert freed["metrics"]["qps_left"] == 6000
    assert len(freed["completions"]) == 3 * 3000
    for key in ("metrics", "events", "firmware", "packet_counts"):
        assert freed[key] == kept[key], key
    assert sorted(map(json.dumps, freed["completions"])) == sorted(map(json.dumps, kept["completions"]))


def test_a_named_qp_and_unread_events_outlast_thousands_of_connections(scenario):
    rdmasim("run", "--ladder=none", scenario("""
        time_limit: 1000min
        hosts:
          client:
            steps:
              - connect: {to: server, port: 1, name: first, recv: {}}
              - disconnect
              - repeat: {times: 3000, steps: [connect: {to: server, port: 1}, disconnect]}
              - poll: {qp: first, status: WR_FLUSH_ERR}
              - repeat: {times: 3001, steps: [wait: TIMEWAIT_EXIT]}
          server:
            steps:
              - repeat: {times: 3001, steps: [accept: {port: 1}, wait: DISCONNECTED]}
        """))


ARRIVALS = """
    network: {topology: {star: {hosts: 8}}}
    traffic: [{pattern: poisson, size: 4KiB, load: 30%%, duration: %dus}]
    """


def test_a_flow_that_has_ended_keeps_under_100_bytes_even_with_a_table(scenario, tmp_path):
    table = tmp_path / "flows.csv"
    peaks, counts = [], []
    for microseconds in (4000, 24_000):
        peaks.append(peak_kibibytes(tmp_path, "run", scenario(ARRIVALS % microseconds), "--flows", table))
        rows = list(csv.DictReader(table.open()))
        counts.append(len(rows))
        assert {row["outcome"] for row in rows} == {"SUCCESS"}
        starts = [int(row["start_ns"]) for row in rows]
        assert starts == sorted(starts)
    assert (peaks[1] - peaks[0]) * 1024 / (counts[1] - counts[0]) < 100


def test_arrivals_have_no_limit_but_the_time_limit_names_them(scenario):
    done = rdmasim("run", scenario(ARRIVALS % 10 ** 9), "--set=time_limit=50ms", "--ladder=none", status=1)
    assert "some flows have yet to start" in done.stdout


def test_too_many_flows_at_once_are_refused(scenario):
    text = "network: {topology: {fat_tree: {k: 32}}}\ntraffic: [{pattern: all_to_all, size: 1, hosts: 2000}]"
    assert "3998000 flows would start at once" in rdmasim("run", scenario(text), status=2).stderr
