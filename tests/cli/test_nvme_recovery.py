"""The NVMe host's recovery and failover, Flush, discovery and stalls. Times follow from Linux's rules."""
import re

import pytest

from dissect import dissect
from program import LIBRARY, document, rdmasim

SECOND = 10**9
NQN = "nqn.2014-08.org.nvmexpress:uuid:00000000-0000-4000-8000-000000000001"
TRANSPORTS = ["roce", "ib", "iwarp"]
# The target crashes while it holds the third write. With `keep_alive: 2s` the host has lost it 3 s after
# connecting: a Keep Alive goes after half of that time, and times out after all of it.
OUTAGE = """
    hosts:
      host:
        steps:
          - nvme_connect: {to: target, keep_alive: 2s, %s}
          - nvme_write: {count: 6, depth: 1, expect: %s}
          - sleep: %s
          - nvme_read: {count: 6, expect: %s}
      target:
        nvme_target: {latency: 1ms}
    faults:
      - %s
"""


def outage(keys, fault="crash: {host: target, at: 2.5ms, for: 4s}", write="SUCCESS", pause="0", read=None):
    return OUTAGE % (keys, write, pause, read or write, fault)


def metrics(path, *flags):
    return document("run", path, *flags)["metrics"]


def story(path, *flags):
    return rdmasim("run", path, *flags).stdout


def seconds(nanoseconds):
    return pytest.approx(nanoseconds / SECOND, abs=0.02)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_writes_wait_for_the_reconnect_and_their_latency_counts_it(scenario, transport):
    got = metrics(scenario(outage("reconnect_delay: 2s")), "--set", f"network.transport={transport}")
    assert (got["nvme_reconnects"], got["nvme_failovers"], got["bytes_delivered"]) == (1, 0, 12 * 4096)
    assert (seconds(got["nvme_stall_max_ns"]), seconds(got["latency_max_ns"])) == (3 + 2, 3 + 2)


def test_any_one_key_brings_linuxs_delay_of_ten_seconds(scenario):
    for key in ["ctrl_loss_tmo: off", "fast_io_fail_tmo: 1min"]:
        assert seconds(metrics(scenario(outage(key)))["nvme_stall_max_ns"]) == 3 + 10


def test_without_those_keys_the_host_does_not_reconnect(scenario):
    result = document("run", scenario(outage("io_queues: 1", write="HOST_PATH_ERROR", pause="1min")))
    assert (result["metrics"]["nvme_reconnects"], result["packet_counts"]["cm.REQ"]) == (0, 2)


@pytest.mark.parametrize("timeout, attempts", [("0", 0), ("4s", 2), ("4.1s", 3)])
def test_ctrl_loss_tmo_is_a_number_of_attempts(scenario, timeout, attempts):
    path = scenario(outage(f"reconnect_delay: 2s, ctrl_loss_tmo: {timeout}", write="HOST_PATH_ERROR"))
    # Each attempt ends when address resolution times out, after 3 s.
    flags = ["--set", "faults=[crash: {host: target, at: 2.5ms}, "
                      "resolution: {host: host, nth: [3, 4, 5], optional: true}]"]
    assert seconds(metrics(path, *flags)["nvme_stall_max_ns"]) == 3 + attempts * (2 + 3)
    text = story(path, *flags)
    assert re.findall(r"fails to reconnect to target, at attempt (\d) of (\d)", text) == [
        (str(each + 1), str(attempts)) for each in range(attempts)]
    assert "gives up on target" in text


def test_fast_io_fail_tmo_fails_commands_and_the_host_still_reconnects(scenario):
    got = metrics(scenario(outage("reconnect_delay: 5s, fast_io_fail_tmo: 1s", write="HOST_PATH_ERROR",
                                  pause="5s", read="SUCCESS")))
    assert (seconds(got["nvme_stall_max_ns"]), got["nvme_reconnects"]) == (3 + 1, 1)


def test_a_target_that_says_not_to_retry_ends_the_attempts(scenario):
    path = scenario(outage("reconnect_delay: 2s", write="HOST_PATH_ERROR") + """
      - rewrite: {packet: rc.SEND, from: host, nvme_opcode: 0x7f, nsid: 1, nth: 3, set: {recfmt: 1}}
    """)
    assert "gives up on target: the target says not to retry" in story(path)
    assert seconds(metrics(path)["nvme_stall_max_ns"]) == 3 + 2


def test_reconnecting_does_not_keep_a_finished_run_going(scenario):
    path = scenario(outage("reconnect_delay: 1min, ctrl_loss_tmo: off, fast_io_fail_tmo: 0",
                           "crash: {host: target, at: 2.5ms}", "HOST_PATH_ERROR"))
    assert metrics(path)["sim_time_ns"] < 60 * SECOND


def test_a_disconnect_ends_the_wait(scenario):
    got = metrics(scenario("""
        hosts:
          host:
            steps:
              - nvme_connect: {to: target, keep_alive: 2s, reconnect_delay: 1min}
              - parallel: [[nvme_write: {expect: HOST_PATH_ERROR}], [sleep: 7s, nvme_disconnect]]
          target: {nvme_target: {latency: 1s}}
        faults: [crash: {host: target, at: 10ms, for: 1s}]
        """))
    assert (seconds(got["nvme_stall_max_ns"]), got["nvme_reconnects"]) == (7, 0)


def test_the_story_has_a_row_for_each_turn(scenario):
    text = story(scenario(outage("reconnect_delay: 2s", "link_down: {host: host, at: 2.5ms, for: 4.5s}")))
    rows = ["keep-alive for target expires", "loses its NVMe controller on target",
            "keep-alive timer expires", "reconnects to target"]
    assert sorted(rows, key=text.index) == rows


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_failover_between_the_ports_of_one_target(scenario, transport):
    ports = "" if transport == "iwarp" else "ports: 2"
    path = scenario(f"network: {{transport: {transport}, {ports}}}\n" + outage(
        "adapter_ports: [1, 2]", "link_down: {host: target, port: 1, at: 2.5ms}").replace("\n    ", "\n"))
    if transport == "iwarp":
        assert "port 2 of 'target' has no cable" in rdmasim("run", path, status=2).stderr
        return
    got = metrics(path)
    assert (got["nvme_failovers"], got["bytes_delivered"]) == (1, 12 * 4096)
    assert seconds(got["nvme_stall_max_ns"]) == 3
    assert "fails over from port 1 of target to port 2 of target" in story(path)


def test_io_stays_on_its_new_path_until_that_fails_too(scenario):
    got = metrics(scenario("""
        hosts:
          host:
            steps:
              - nvme_connect: {to: [a, b], reconnect_delay: 1s}
              - repeat: {times: 60, steps: [nvme_write, nvme_read, sleep: 1s]}
          a: {nvme_target: {}}
          b: {nvme_target: {shares_subsystem_with: a}}
        faults: [crash: {host: a, at: 2.5s, for: 1s}, crash: {host: b, at: 40.5s}]
        """))
    assert (got["nvme_failovers"], got["nvme_reconnects"], got["bytes_delivered"]) == (2, 1, 120 * 4096)


def test_a_short_stall_holds_one_command_and_no_other(scenario):
    path = scenario(outage("reconnect_delay: 2s", "nvme_stall: {host: target, nth: 8, for: 20s}"))
    got = metrics(path)
    assert (seconds(got["latency_max_ns"]), got["nvme_reconnects"]) == (20, 0)
    assert got["latency_p50_ns"] < 2e6
    assert "stalls NVMe Read" in story(path)
    assert "only 12 matched" in rdmasim("run", path, "--set", "faults.0.nvme_stall.nth=13", status=4).stdout


def test_a_long_stall_times_out():
    assert re.search("NVMe Write 0x[0-9a-f]+ on queue 1 times out after 30 s",
                     story(LIBRARY / "nvme/stalled-command.yaml"))


def test_a_write_that_the_old_path_carries_out_late_is_no_false_alarm(scenario):
    # The host fails over at 12 s at the latest. The first target keeps the controller until 16 s, and so
    # carries out the first write after the second.
    got = metrics(scenario("""
        hosts:
          host:
            steps:
              - nvme_connect: {to: [a, b], keep_alive: 8s}
              - nvme_write
              - nvme_write
              - sleep: 30s
              - nvme_read
          a: {nvme_target: {}}
          b: {nvme_target: {shares_subsystem_with: a}}
        faults: [nvme_stall: {host: a, for: 13s}, link_down: {host: a, at: 1s}]
        """))
    assert (got["nvme_failovers"], got["bytes_delivered"]) == (1, 3 * 4096)


def test_tshark_decodes_the_discovery_log_and_the_flush(scenario, capture):
    path = scenario("""
        hosts:
          host: {steps: [nvme_discover: {to: b, port: 4420, expect: {paths: 2}}, nvme_connect: b, nvme_flush]}
          a: {ip: 192.0.2.1, nvme_target: {port: 4421}}
          b: {ip: 192.0.2.2, nvme_target: {shares_subsystem_with: a}}
        """)
    rdmasim("run", path, "--pcap", capture)
    record = "nvme.cmd.get_logpage.identify.rcrd."
    fields = [record + name for name in ("subtype", "traddr", "trsvcid", "subnqn")]
    rows = dissect(capture, "nvme.cmd.get_logpage.identify.numrec", "nvme.cmd.opc", *fields)
    assert [row[name] for row in rows for name in row if name.endswith("numrec") and row[name]] == ["3", "3"]
    log, = (row for row in rows if row[fields[0]])
    assert [log[name].split(",") for name in fields] == [
        ["0x03", "0x02", "0x02"], ["192.0.2.2", "192.0.2.1", "192.0.2.2"], ["4420", "4421", "4420"],
        ["nqn.2014-08.org.nvmexpress.discovery", NQN, NQN]]
    assert [row["nvme.cmd.opc"] for row in rows].count("0x00") == 1
    rdmasim("check", capture)
    wrong = rdmasim("run", path, "--set", "hosts.host.steps.0.nvme_discover.expect.paths=1", status=1)
    assert "expected paths 1, got 2" in wrong.stdout


@pytest.mark.parametrize("setting, why", [
    ("hosts.host.steps.1.nvme_connect.reconnect_delay=0", "at least 1 ms"),
    ("hosts.host.steps.1.nvme_connect.ctrl_loss_tmo=-1", "write 'off'"),
    ("hosts.host.steps.1.nvme_connect.to=[first, first]", "an item twice"),
    ("hosts.host.steps.1.nvme_connect.to=[]", "empty"),
    ("hosts.second.nvme_target={}", "are not one subsystem"),
    ("hosts.second.nvme_target.nqn=other", "whose 'nqn' differs"),
    ("hosts.second.nvme_target.shares_subsystem_with=host", "has no 'nvme_target'"),
    ("hosts.first.nvme_target.shares_subsystem_with=second", "which shares that of"),
    ("faults=[nvme_stall: {host: host}]", "has no 'nvme_target' to stall")])
def test_bad_input(setting, why):
    assert why in rdmasim("run", "nvme/failover", "--set", setting, status=2).stderr


@pytest.mark.parametrize("name", ["reboot", "failover"])
def test_a_search_of_the_recovery_finds_nothing(name, tmp_path):
    assert document("fuzz", f"nvme/{name}", "--runs", "100", "--out", tmp_path / "found")["failures"] == []


def test_the_report_and_a_sweep_say_how_long_the_stall_was(scenario, tmp_path):
    path = scenario(outage("reconnect_delay: 2s"))
    # The host notices after 3 s, and is back 2 s later.
    assert re.search(r"NVMe +12 I/O commands and 1 reconnect; longest stall (4\.99|5\.00)", story(path))
    delays = "hosts.host.steps.0.nvme_connect.reconnect_delay=2s,3s"
    summary = document("sweep", path, "--vary", delays, "--out", tmp_path / "sweep")
    assert summary["main_metrics"][0] == "nvme_stall_max_ns"
