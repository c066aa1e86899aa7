"""What `run` prints for a person: the ladder and the reports."""
import re
import unicodedata

import pytest

from program import LIBRARY, TOUR, document, rdmasim

DENIED = LIBRARY / "events/out-of-bounds.yaml"
ROW = re.compile(r"^ *(?P<frame>\d*) +(?P<time>\d+\.\d{3} \d{3} \d{3})  "
                 r"(?P<lanes>[|*][-<>x|* ]*[|*])  (?P<text>.*)$", re.MULTILINE)


def ladder(*arguments):
    return list(ROW.finditer(rdmasim("run", *arguments).stdout))


def test_the_ladder_has_a_row_for_each_packet():
    rows = ladder(TOUR)
    assert [int(row["frame"]) for row in rows] == list(range(1, 17))
    assert [(row["lanes"], row["text"].split()[0]) for row in rows[:5]] == [
        ("|--------->|", "cm.REQ"), ("|<---------|", "cm.REP"), ("|--------->|", "cm.RTU"),
        ("|--------->|", "rc.WRITE"), ("|----x     |", "rc.WRITE")]
    assert [row["frame"] for row in rows if "[fault: dropped]" in row["text"]] == ["5"]
    assert "syndrome=0x60 (PSN sequence error)" in rows[7]["text"]


def test_a_long_ladder_becomes_a_summary_that_keeps_the_trouble():
    long_run = [TOUR, "--set", "size=2MiB", "--set", "faults.0.drop.nth=400"]
    text = rdmasim("run", *long_run).stdout
    assert len(text.splitlines()) < 60
    for kept in "[fault: dropped]", "(PSN sequence error)", "cm.DREQ remote_qpn", "--ladder full":
        assert kept in text
    packets = document("run", *long_run)["metrics"]["packets_sent"]
    assert len(ROW.findall(text)) + sum(map(int, re.findall(r"\((\d+) more\)", text))) == packets
    assert len(ladder(*long_run, "--ladder", "full")) == packets
    assert not ladder(*long_run, "--ladder", "none")


@pytest.mark.parametrize("show, kinds", [
    ("firmware", {"firmware"}),
    ("cqes", {"CQE"}),
    ("events", {"EQE", "event"}),
    ("states", {"QP"}),
    ("all", {"firmware", "CQE", "EQE", "event", "QP"}),
])
def test_show_adds_only_what_was_asked_for(show, kinds):
    notes = [row["text"] for row in ladder(DENIED, "--show", show) if not row["frame"]]
    assert {text.split()[0] for text in notes if "fails with" not in text} == kinds


def test_what_happens_inside_hosts_is_in_order_with_the_packets():
    rows = ladder(DENIED, "--show", "firmware,cqes,events", "--set", "defaults.firmware.latency=1us")
    times = [int(re.sub(r"\D", "", row["time"])) for row in rows]
    assert times == sorted(times)
    texts = (row["text"] for row in rows)
    for step in ["firmware INIT_HCA", "firmware RTR2RTS_QP", "rc.READ_REQ", "rc.READ_RESP",
                 "CQE .*RDMA_READ", "rc.READ_REQ", "event QP_ACCESS_ERR", "rc.NAK", "CQE .*REM_ACCESS_ERR"]:
        assert any(re.match(step, text) for text in texts), step


def test_an_error_completion_is_reported_with_its_qp():
    text = rdmasim("run", DENIED, "--ladder", "none").stdout
    assert "Error completion on client" in text
    assert "syndrome=0x13 (REM_ACCESS_ERR) vendor_syndrome=0x88" in text
    assert "state=ERR service=RC" in text
    assert "The error moved the QP to ERR. As is normal, the driver keeps RTS" in text
    failure, = document("run", DENIED)["qp_failures"]
    assert (failure["device_state"], failure["driver_state"]) == ("ERR", "RTS")
    assert bytes.fromhex(failure["cqes"][0])[26:28] == b"\x88\x13"
    assert failure["cqes"][0] in text.replace(" ", "")


def test_states_that_agree_get_no_remark():
    text = rdmasim("run", LIBRARY / "quirks/cqe.reads-length-on-error-fixed.yaml").stdout
    assert "Error completion" in text
    assert "the driver keeps" not in text


def test_a_fault_that_hits_nothing_is_named_and_the_run_inconclusive(scenario):
    path = scenario("traffic: [{from: h0, to: h1, size: 1}]\nfaults: [drop: ud.SEND]")
    text = rdmasim("run", path, status=4).stdout
    assert re.search(r":2:\d+: .*this fault hit no packet", text)
    assert "INCONCLUSIVE" in text and "PASS" not in text


# Escape, bell, carriage return, the 8-bit CSI and a right-to-left override, as YAML spells them.
ESCAPES = r"\e[2J\a\r\u009b\u202e"


@pytest.mark.parametrize("text, status", [
    (f'description: "mark{ESCAPES}"\nhosts: {{a: {{steps: [qp]}}}}', 0),
    (f'"mark{ESCAPES}": 1', 2),
    (f'network: {{rate: "mark{ESCAPES}"}}', 2),
    (f'hosts: {{"mark{ESCAPES}": {{steps: [connect: {{to: h0, port: 1}}]}}}}', 1),
])
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_terminal_escapes_stay_text(scenario, text, status, flags):
    done = rdmasim("run", scenario(text, "file\x1b[31m.yaml"), *flags, status=status)
    output = done.stdout + done.stderr
    assert flags or "mark" in output
    assert {letter for letter in output if unicodedata.category(letter) in ("Cc", "Cf")} == {"\n"}


def test_other_scripts_are_printed_as_they_are(scenario):
    text = rdmasim("run", scenario("description: Größe 数据\nhosts: {a: {steps: [qp]}}")).stdout
    assert text.startswith("Größe 数据\n")
