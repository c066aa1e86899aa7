"""The ladder and the report of a long run lead with what went wrong, and what followed."""
import re

import pytest

from program import LIBRARY, rdmasim

REBOOT = """
hosts:
  target: {nvme_target: {latency: 100us}}
  host:
    steps:
      - nvme_connect: {to: target, io_queues: 8}
      - nvme_write: {size: 64KiB, count: 100, depth: 4, expect: any}
      - sleep: 6s
      - nvme_connect: {to: target}
      - nvme_read: {size: 64KiB, count: 10}
faults:
  - crash: {host: target, at: 1ms, for: 5s}
"""
LONG_WRITE = "traffic: [{from: h0, to: h1, size: 8MB, expect: any}]\n"


def rows_of(*arguments):
    return re.findall(r"^[ \d]{5} +\d+\.\d{3} \d{3} \d{3}  (.*)$", rdmasim("run", *arguments).stdout, re.M)


def assert_in_order(rows, *parts):
    rest = iter(rows)
    for part in parts:
        assert any(part in row for row in rest), (part, rows)


def test_a_reboot_is_told_from_the_crash_to_the_next_connection(scenario):
    rows = rows_of(scenario(REBOOT))
    assert len(rows) < 30
    assert all("port is down]" in row for row in rows[:rows.index("*          |  crashes")])
    assert_in_order(rows, "crashes", "port is down]", "boots", "cm.DREQ", "cm.REQ", "cm.REP")


@pytest.mark.parametrize("network", ["{}", "{transport: ib}", "{transport: iwarp}"])
@pytest.mark.parametrize("fault, story", [
    ("link_down: {host: h1, at: 100us, for: 1ms}", ["goes down", "comes back"]),
    ("link_slow: {host: h1, rate: 10Gbps, at: 100us, for: 1ms}", ["slows to 10 Gb/s", "full rate again"]),
    ("catastrophic: {host: h1, at: 300us}", ["its adapter fails"])])
def test_a_timed_fault_has_a_row(scenario, network, fault, story):
    assert_in_order(rows_of(scenario(f"{LONG_WRITE}network: {network}\nfaults: [{fault}]")), *story)


def test_a_dead_link_is_followed_by_the_failure_that_it_causes(scenario):
    rows = rows_of(scenario(LONG_WRITE + "faults: [link_down: {host: h1, at: 100us}]"))
    assert_in_order(rows, "goes down", "[lost: the link is down]", "fails with RETRY_EXC_ERR")


def test_a_divided_run_tells_of_its_links_too(scenario):
    path = scenario("network: {topology: {fat_tree: {k: 8}}}\ntraffic: [{pattern: permutation, size: 1MB}]\n"
                    "faults: [link_slow: {between: [edge0, agg0], rate: 10Gbps, at: 280us}]")
    assert_in_order(rows_of(path, "-j2"), "its link to agg0 slows")


def test_a_loss_deep_in_a_run_is_shown_and_its_repeats_are_folded(scenario):
    path = scenario("network: {topology: {star: {hosts: 3}}, pfc: false, buffer: 2MB, recovery: sack}\n"
                    "traffic: [{pattern: incast, to: h0, size: 8MB}]")
    rows = rows_of(path)
    assert len(rows) == 3 and all("buffer was full" in row for row in rows)


def test_the_end_of_a_long_story_is_kept(scenario):
    flaps = ", ".join(f"link_slow: {{host: h1, rate: 50Gbps, at: {start}us, for: 1us}}"
                      for start in range(10, 410, 2))
    rows = rows_of(scenario(f"{LONG_WRITE}faults: [{flaps}, link_down: {{host: h1, at: 500us}}]"))
    assert len(rows) < 50
    assert_in_order(rows, "slows", "goes down", "RETRY_EXC_ERR")


def test_a_run_without_trouble_keeps_its_opening_and_its_handshakes():
    rows = rows_of(LIBRARY / "rc/tour.yaml", "--set=size=1MiB", "--set=faults=[]", "--set=expect={}")
    assert_in_order(rows, "cm.REQ", "cm.RTU", "rc.WRITE first", "cm.DREQ")


def test_the_report_opens_on_the_crash_and_lists_what_followed(report, scenario):
    page = report("run", scenario(REBOOT))
    assert page.text(".row.chosen .text") == "crashes"
    assert_in_order(page.text("#story .item p").splitlines(), "target: crashes", "more like it",
                    "target: boots")
    next(item for item in page.all("#story .item") if "boots" in item.text).find_element(
        "tag name", "button").click()
    assert page.text(".row.chosen .text") == "boots"
    assert "rc.SEND [NVMe Keep Alive" in page.text("#rows .row")


def test_a_programs_calls_can_be_shown_in_the_report(report):
    page = report("exec", "ibv_devinfo")
    # Only the rows in view are drawn, and the loader's calls before this one differ between machines.
    page.all("#filter")[0].send_keys("open_device")
    assert "ibv_open_device" in page.text("#rows .row") and page.all("input[name=call]")
