"""`--report`, in a headless Chromium."""
import pytest

import pcap_files as files
from pages import HOSTILE, Page
from program import LIBRARY, SHOWCASE, rdmasim


def test_a_run_shows_what_hosts_do_beside_the_packets(report):
    page = report("run", LIBRARY / "cm/reject.yaml")
    assert "firmware" not in page.text("#rows .row")
    for kind in "firmware", "state":
        page.all(f"input[name={kind}]")[0].click()
    rows = page.text("#rows .row")
    for expected in ("firmware RST2INIT_QP", "is in INIT", "CM goes from IDLE to REQ_SENT",
                     "cm.REJ reason=28", "event REJECTED"):
        assert expected in rows
    assert page.text("#verdict") == "PASS" and page.all(".arrow.left") and page.all(".arrow.right")


def test_completions_and_losses(report):
    page = report("run", LIBRARY / "cm/lost-rtu.yaml")
    page.all("#filter")[0].send_keys("rtu")
    assert len(page.all(".arrow.lost")) == 1
    page = report("run", LIBRARY / "rc/tour.yaml")
    page.all("#filter")[0].send_keys("cqe")
    assert "CQE qpn=" in page.text("#rows .row") and "cm.REQ" not in page.text("#rows .row")


def test_a_violation_is_marked_with_its_evidence(report, capture):
    rdmasim("run", SHOWCASE, "--pcap", capture)
    page = report("check", capture, status=1)
    assert "mpa.rtr-not-negotiated" in page.text(".row.violation")
    assert "rdmap.WRITE" in page.text(".row.violation")
    assert "mpa.REP" in page.text(".row.evidence")
    assert "RFC 6581 9.2" in page.text("#items") and page.text("#verdict") == "FAIL"


def test_a_click_shows_a_packets_fields(report):
    page = report("show", files.FOLDER / "rxe-reject.pcap")
    next(row for row in page.all("#rows .row") if "cm.REJ" in row.text).click()
    assert "reason\t28 (0x1c)" in page.text("#details tr")
    assert "connection 1 is rejected" in page.text("#rows .row")


def test_a_hundred_thousand_packets(report, scenario):
    page = report("run", scenario("traffic: [{from: h0, to: h1, size: 420MB}]"), "--ladder", "none")
    page.all("#goto")[0].send_keys("100000")
    assert page.text(".row.chosen .frame") == "100000" and "Frame 100000" in page.text("#details")
    assert len(page.all("#rows .row")) < 100


def test_text_stays_text(report, scenario):
    pages = [lambda: report("run",
                            scenario(f"description: '{HOSTILE}'\ntraffic: [{{from: h0, to: h1, size: 1}}]")),
             lambda: report("show", "-",
                            input=files.pcapng(files.linux("rxe-reject"), comment=HOSTILE.encode()))]
    for load in pages:
        page = load()
        assert HOSTILE in page.text("body")
        assert page.all("img") == [] and page.driver.title != "1"


def test_a_report_overwrites_no_input(capture):
    rdmasim("run", SHOWCASE, "--pcap", capture, "--report", capture, status=2)
    rdmasim("run", SHOWCASE, "--pcap", capture)
    before = capture.read_bytes()
    rdmasim("check", capture, "--report", capture, status=2)
    assert capture.read_bytes() == before


def test_a_campaigns_page_links_its_failure_and_keeps_text_as_text(browser, scenario, tmp_path):
    name = '<img src=x onerror="document.title=1">\x1b[2J.yaml'
    path = scenario(f"""
        hosts:
          client:
            quirks: [cm.ignores-duplicate-rep]
            steps: [connect: {{to: server, port: 1}}]
          server: {{steps: [accept: {{port: 1}}]}}
        description: '{HOSTILE}'
        """, name)
    assert "\x1b" not in rdmasim("explore", path, "--max-faults", "1", "--out", tmp_path, status=1).stdout
    page = Page(browser, tmp_path / "report.html")
    assert page.text("h1").startswith(name[:38]) and page.all("img") == [] and page.driver.title != "1"
    assert page.text("h3") == "client broke cm.rtu-not-repeated"
    assert page.text("pre") == (tmp_path / "failures/cm.rtu-not-repeated.yaml").read_text()
    assert [(tmp_path / link.text).is_file() for link in page.all("a")] == [True, True]
    assert "Never reached" not in page.text("body")
    page.all("summary")[0].click()
    assert "Never reached" in page.text("body")


@pytest.mark.parametrize("text", [
    "network: {topology: {star: {hosts: 129}}}\ntraffic: [{pattern: permutation, size: 8KB}]",
    "network: {path_mtu: 256}\ntraffic: [{from: h0, to: h1, size: 65MB}]",
    # Each of these is a packet, an answer and a completion, which the number of bytes does not foretell.
    "traffic: [{from: h0, to: h1, op: read, size: 1, count: 100000}]",
], ids=["hosts", "bytes", "rows"])
def test_a_large_runs_report_leaves_out_the_packets_and_says_so(report, scenario, tmp_path, text):
    page = report("run", scenario(text + "\nwatch: [{from: h0}]"), "--ladder", "none")
    assert "leaves out its packets" in page.all("#no-packets")[0].text and not page.all(".row")
    assert "Rate on the wire" in page.titles() and "packets_sent" in page.text("#metrics")
    assert (tmp_path / "report.html").stat().st_size < 500_000


def test_a_large_runs_packets_can_be_asked_for(report, scenario):
    path = scenario("network: {topology: {star: {hosts: 129}}}\ntraffic: [{from: h0, to: h1, size: 1}]")
    page = report("run", path, "--report-packets")
    assert "rc.WRITE" in page.text("#rows .row") and not page.all("#no-packets")[0].is_displayed()
