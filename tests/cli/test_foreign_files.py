"""GOAL schedules, and the files of htsim, ConWeave, SimAI and PowerTCP."""
import csv
import textwrap

import pytest

from program import document, rdmasim

# On the star, a small message takes this many nanoseconds, and its acknowledgement as many again.
HOP = 2020


@pytest.fixture
def with_file(scenario, tmp_path):
    """Writes a file, and a scenario that reads it under that key."""
    def write(key, content, more="", hosts=4):
        (tmp_path / "file.txt").write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return scenario(f"network: {{topology: {{star: {{hosts: {hosts}}}}}}}\n"
                        f"traffic: [{{name: job, {key}: file.txt, {more}}}]")
    return write


def run(path, *flags, status=0):
    result = document("run", path, "--flows", path.parent / "flows.csv", *flags, status=status)
    with (path.parent / "flows.csv").open(newline="") as file:
        return result, list(csv.DictReader(file))


def goal(*ranks):
    """Each rank is given as its lines, with semicolons between them."""
    blocks = (f"rank {rank} {{\n" + lines.replace("; ", "\n") + "\n}\n" for rank, lines in enumerate(ranks))
    return f"num_ranks {len(ranks)}\n" + "".join(blocks)


RECEIVE_AND_WORK = "r: recv 8b from {}; w: calc 50000; w requires r"


@pytest.mark.parametrize("ranks, time", [
    (["c: calc 10000; s: send 8b to 1; s requires c", RECEIVE_AND_WORK.format(0)], 60_000 + HOP),
    # A send ends with its acknowledgement, but `irequires` waits only for its start.
    (["s: send 8b to 1; c: calc 10000; c requires s", "recv 8b from 0"], 10_000 + 2 * HOP),
    (["s: send 8b to 1; c: calc 10000; c irequires s", "recv 8b from 0"], 10_000),
    (["calc 10000; calc 20000; send 0b to 1", "recv 0b from 0"], 30_000 + 2 * HOP),
    (["calc 10000; calc 20000 cpu 1; send 8b to 1 cpu 2 nic 0", "recv 8b from 0"], 20_000),
    # The receive passes over an earlier message with another tag or sender, unless it has a wildcard.
    (["send 8b to 1 tag 1; c: calc 9000; s: send 8b to 1 tag 2; s requires c",
      RECEIVE_AND_WORK.format("0 tag 2")], 59_000 + HOP),
    (["send 8b to 1 tag 1; c: calc 9000; s: send 8b to 1 tag 2; s requires c",
      RECEIVE_AND_WORK.format("0 tag -1")], 50_000 + HOP),
    (["send 8b to 1", RECEIVE_AND_WORK.format(2), "calc 9000; send 8b to 1"], 59_000 + HOP),
    (["calc 9000; send 8b to 1", RECEIVE_AND_WORK.format(-1), "send 8b to 1"], 50_000 + HOP),
    # The older of two receives gets the first message, and a message that came early is taken only once.
    (["send 8b to 1; calc 9000; send 8b to 1", "recv 8b from -1 tag -1; " + RECEIVE_AND_WORK.format(0)],
     59_000 + HOP),
    (["send 8b to 1; calc 9000; send 8b to 1", "calc 5000; recv 8b from -1; " + RECEIVE_AND_WORK.format(0)],
     59_000 + HOP),
    (["send 8b to 0; send 8b to 1; " + RECEIVE_AND_WORK.format(0), ""], 50_000)])
def test_a_goal_schedule_takes_the_time_of_its_longest_chain(with_file, ranks, time):
    result, _ = run(with_file("goal", goal(*ranks)))
    assert result["jobs"][0]["time_ns"] == pytest.approx(time, abs=50)


def test_a_goal_schedule_means_the_same_however_it_was_saved(with_file):
    plain = goal("a: send 5000b to 1 tag 3; b: send 100b to 1; b requires a", "recv 5000b from 0 tag 3")
    saved = ("\ufeff// made by hand\r\nNUM_RANKS\t2\r\n\r\n/* two\r\nlines */ "
             "rank 1{\r\n recv 5000 b from 0 tag 3\r\n}\r\n"
             "rank 0 {\r\nb requires a // later\r\na:Send 5000B to 1 tag 3\r\nb : send 100b to 1 }")
    results = [run(with_file("goal", text.encode(), "ranks: [h3, h1]")) for text in (plain, saved)]
    assert results[0] == results[1]
    assert results[0][0]["metrics"]["bytes_delivered"] == 5100
    assert [(row["from"], row["to"], row["count"]) for row in results[0][1]] == [("h3", "h1", "2")]


def goal_ring(ranks):
    """A token goes round once, and each rank works on it for 1 us."""
    other = "r: recv 8b from -1; c: calc 1000; s: send 8b to {}; c requires r; s requires c"
    return goal("send 8b to 1; recv 8b from -1",
                *(other.format((rank + 1) % ranks) for rank in range(1, ranks)))


def test_a_goal_schedule_keeps_exact_time_in_a_divided_run(with_file):
    path = with_file("goal", goal_ring(200), hosts=200)
    result, rows = run(path)
    assert result["division"]["zones"] > 1
    undivided, _ = run(path, "--set", "rules_only=true")
    assert "division" not in undivided and undivided["jobs"] == result["jobs"]
    assert run(path, "-j", "3") == (result, rows)


def test_a_failed_send_starves_the_rest_of_a_goal_schedule(with_file):
    result, rows = run(with_file("goal", goal_ring(4), "expect: any"), "--set",
                       "faults=[drop: {from: h1, packet: rc.WRITE}]")
    assert [row["outcome"] for row in rows] == ["SUCCESS", "RETRY_EXC_ERR", "STARVED", "STARVED"]
    assert result["jobs"][0]["outcome"] == "FAILED"


def test_a_receive_that_nothing_matches_is_named(with_file):
    path = with_file("goal", goal("send 8b to 1 tag 1", "recv 8b from 0 tag 2"))
    output = rdmasim("run", path, status=1).stdout
    assert "file.txt:6:1: " in output
    assert "rank 1 waits in line 6 for a message from rank 0 with tag 2" in output


MATRIX = """
    Nodes 4
    Connections 7
    Triggers 3
    # Flows 3 and 4 take turns at one trigger, and flow 5 waits for both.
    0->1 id 1 start 5000000 size 100000 send_done_trigger 1 recv_done_trigger 7
    2->3 id 2 start 0 size 1000 prio 3 send_done_trigger 1
    3->0 id 3 trigger 1 size 1000 send_done_trigger 2
    3->2 id 4 trigger 1 size 1000 send_done_trigger 2
    1->2 id 5 trigger 2 size 1000
    1->3 id 6 trigger 7 size 1000
    1->0 id 7 trigger 7 size 1000
    trigger id 1 multishot
    trigger id 2 barrier count 2
    trigger id 7 oneshot
"""


def test_htsims_triggers(with_file):
    _, rows = run(with_file("htsim", MATRIX, "start: 1us"))
    starts = [int(row["start_ns"]) for row in rows]
    ends = [start + int(row["fct_ns"]) for start, row in zip(starts, rows)]
    assert starts[:5] == pytest.approx([6000, 1000, ends[1], ends[0], ends[3]], abs=1)
    assert starts[5:] == pytest.approx([ends[0] - HOP] * 2, abs=20)


def test_a_failed_flow_starves_only_what_its_triggers_can_no_longer_start(with_file):
    _, rows = run(with_file("htsim", MATRIX, "expect: any"), "--set",
                  "faults=[drop: {from: h0, packet: rc.WRITE}]")
    assert [row["outcome"] for row in rows] == ["RETRY_EXC_ERR", "SUCCESS", "SUCCESS", *["STARVED"] * 4]


def test_htsims_starts_may_be_in_another_unit(with_file):
    matrix = "Nodes 2\nConnections 1\n0->1 start 12.5 size 10\n"
    result, _ = run(with_file("htsim", matrix))
    assert "if they are microseconds" in result["warnings"][0]["message"]
    result, [row] = run(with_file("htsim", matrix, "time_unit: 1us, ranks: [h3, h2]"))
    assert (result["warnings"], row["from"], row["start_ns"]) == ([], "h3", "12500")


def test_conweaves_flows(with_file):
    _, rows = run(with_file("conweave", "2 \n0 1 3 5000 2.000001000\n3 2 3 70 2.5\n"))
    assert [(row["from"], row["to"], row["priority"], row["size"], row["start_ns"]) for row in rows] == [
        ("h0", "h1", "3", "5000", "2000001000"), ("h3", "h2", "3", "70", "2500000000")]


@pytest.mark.parametrize("key, content", [
    ("hpcc", "1\n0 1 3 100 1000000000000 1"), ("htsim", "0->1 start 1e12 size 1000000000000")])
def test_a_flow_above_a_messages_limit_is_several_requests(with_file, key, content):
    _, [row] = run(with_file(key, content), "--set", "time_limit=10ms", status=1)
    assert (row["size"], row["count"]) == ("2000000000", "500")


# Two servers of two GPUs, all on one leaf.
SIMAI = "7 2 2 1 8 H100\n4 5 6 \n" + "".join(
    f"{gpu} {4 + gpu // 2} 2880Gbps 0.000025ms 0\n{gpu} 6 400Gbps 0.0005ms 0\n" for gpu in range(4))


def test_simais_topology_has_a_server_use_its_nvswitch(scenario, tmp_path):
    (tmp_path / "topology").write_text(SIMAI)
    _, rows = run(scenario("network: {topology: {simai: topology}}\n"
                           "traffic: [{pattern: all_reduce, size: 1MB, qps: 2}]"))
    assert [row["path"] for row in rows] == [
        path for path in ("h0 s4 h1", "h1 s6 h2", "h2 s5 h3", "h3 s6 h0") for _ in range(2)]


def test_powertcps_topology_is_hpccs(scenario, tmp_path):
    path = scenario("network: {topology: {hpcc: topology.txt}}\ntraffic: [{from: h0, to: h1, size: 50KB}]")
    results = []
    for counts, rate in ("3 1 2", "25Gbps"), ("3 1 1 2", "25000000000.0"):
        (tmp_path / "topology.txt").write_text(f"{counts}\n2\n0 2 {rate} 1us 0\n1 2 {rate} 1us 0\n")
        results.append(document("run", path))
    assert results[0] == results[1]


FORMATS = {
    "a GOAL schedule": ("goal", goal_ring(2)),
    "an htsim connection matrix": ("htsim", MATRIX),
    "a ConWeave flow file": ("conweave", "1\n0 1 3 5000 2.0\n"),
    "an HPCC flow file": ("hpcc", "1\n0 1 3 100 5000 2\n"),
    "a table of flows": ("csv", "from,to,size\nh0,h1,5\n"),
    "an HPCC topology": (None, "3 1 2\n2\n0 2 100Gbps 0.001ms 0\n1 2 100Gbps 0.001ms 0\n"),
    "a SimAI topology": (None, SIMAI),
    "a SimAI workload": (None, "HYBRID_TRANSFORMER model_parallel_NPU_group: 8 ep: 1\n1\n"
                               "layer\t-1 5 ALLREDUCE 1024 1 NONE 0 1 NONE 0 1\n"),
    "an htsim topology": (None, "# A comment\nNodes 16\nTiers 2\nPodsize 16\n\nTier 0\nRadix_Down 4\n"),
    "a configuration of the HPCC": (None, "ENABLE_QCN 1\n\nTOPOLOGY_FILE mix/topology.txt\nCC_MODE 3\n"),
    "a table of results": (None, "0b000001 0b000101 10000 100 5000 2000000000 9000 8000\n"),
    "a distribution of flow sizes": (None, "0 0\n10000 15\n30000 100\n"),
    "a binary GOAL schedule": (None, (4223).to_bytes(8, "little") + bytes(range(40)))}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_under_the_wrong_key_is_told_what_it_is(with_file, name):
    own_key, content = FORMATS[name]
    for key in {"goal", "htsim", "conweave", "hpcc", "csv"} - {own_key}:
        error = rdmasim("run", with_file(key, content), status=2).stderr
        assert f"file.txt: this seems to be {name}" in error, key


@pytest.mark.parametrize("key, name", [
    ("hpcc", "a SimAI topology"), ("hpcc", "an htsim topology"), ("simai", "an HPCC topology")])
def test_so_is_a_topology(scenario, tmp_path, key, name):
    (tmp_path / "file.txt").write_text(FORMATS[name][1])
    path = scenario(f"network: {{topology: {{{key}: file.txt}}}}")
    assert f"this seems to be {name}" in rdmasim("run", path, status=2).stderr


@pytest.mark.parametrize("key, content, message", [
    ("goal", goal("send 8b to 2", ""), "3:12: a rank is at most 1"),
    ("goal", goal("send 8kb to 1", ""), "3:6: expected a size in bytes"),
    ("goal", goal("a: send 8b to 1; a requires b", ""), "4:1: rank 0 has no label 'b'"),
    ("goal", goal("a: send 8b to 1; a: calc 1", ""), "4:1: this rank has the label 'a' already"),
    ("goal", goal("a: send 8b to 1; b: calc 1; a requires b; b irequires a", ""), "3:1: 'a' waits for 'b'"),
    ("goal", goal("send 8b to 1", "recv 8b from 0; recv 8b from 0"), "7:1: this is receive 2 of rank 1"),
    ("goal", goal("send 8b to 1", "")[:-2], "5:1: this rank has no closing '}'"),
    ("goal", goal_ring(5), "the schedule has 5 ranks, but the network has only 4 hosts"),
    ("htsim", "Connections 2\n0->1 start 0 size 1", "1:1: this counts 2 connections, but the file has 1"),
    ("htsim", "0->9 start 0 size 1", "1:1: this flow needs node 9, but the network has only 4 hosts"),
    ("htsim", "0->1 size 1", "either a 'start' or a 'trigger'"),
    ("htsim", "0->1 start 0 sise 1", "1:14: expected 'size'"),
    ("htsim", "0->1 trigger 4 size 1", "no line defines the trigger with id 4"),
    ("htsim", "0->1 trigger 4 size 1 send_done_trigger 4\ntrigger id 4 oneshot",
     "1:1: this flow can never start"),
    ("htsim", "Failures 1\n0->1 start 0 size 1\nfailure switch_type AGG switch_id 0 link_id 0",
     "3:1: a 'failure' line")])
def test_bad_files(with_file, key, content, message):
    assert message in rdmasim("run", with_file(key, content), status=2).stderr


@pytest.mark.parametrize("key, content", [
    ("goal", goal("send 65536b to 1", "recv 65536b from 0")), ("htsim", "0->1 start 0 size 65536"),
    ("conweave", "1\n0 1 0 65536 0")])
def test_a_saved_failure_needs_no_file(with_file, tmp_path, key, content):
    flags = ["--set", "defaults.quirks=[rc.go-back-0]", "--runs", "200", "--out", tmp_path / "out"]
    failure = document("fuzz", with_file(key, content), *flags, status=1)["failures"][0]
    (tmp_path / "file.txt").unlink()
    assert failure["rule"] in rdmasim("run", tmp_path / "out" / failure["file"], status=1).stdout
