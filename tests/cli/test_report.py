"""`--report`, in a headless Chromium."""
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

import pcap_files as files
from program import LIBRARY, SHOWCASE, document, rdmasim

HOSTILE = '</script><img src=x onerror="document.title=1"><!--'


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
             "disable-component-update", "disable-sync", "disable-dev-shm-usage", "window-size=1400,900",
             "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
    for flag in flags + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument("--" + flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver, path):
        self.driver = driver
        driver.get(path.as_uri())
        assert driver.get_log("browser") == []

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return "\n".join(self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)", selector))


@pytest.fixture
def report(browser, tmp_path):
    def make(*arguments, **options):
        rdmasim(*arguments, "--report", tmp_path / "report.html", **options)
        return Page(browser, tmp_path / "report.html")
    return make


def test_a_run_shows_what_hosts_do_beside_the_packets(report):
    page = report("run", LIBRARY / "cm/reject.yaml")
    rows = page.text("#rows .row")
    for expected in ("firmware RST2INIT_QP", "is in INIT", "CM goes from IDLE to REQ_SENT",
                     "cm.REJ reason=28", "event REJECTED"):
        assert expected in rows
    assert page.text("#verdict") == "PASS" and page.all(".arrow.left") and page.all(".arrow.right")
    page.all("input[name=firmware]")[0].click()
    assert "firmware" not in page.text("#rows .row")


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


def charts_of(page):
    """By title, as Chart.js has drawn them."""
    return {chart["title"]: chart for chart in page.driver.execute_script("""
        return Object.values(Chart.instances).map(({options, data, chartArea}) => ({
          title: options.plugins.title.text, x: options.scales.x.title.text, y: options.scales.y.title.text,
          height: chartArea.height, lines: data.datasets.map(({label, data}) => ({label, data}))}))""")}


def test_a_sweep_plots_its_means_with_units_and_intervals(browser, tmp_path):
    summary = document("sweep", "studies/loss-recovery", "--vary", "loss=0.001%..1%*10", "--seeds", "2",
                       "--vary", "network.recovery=go_back_n,selective_repeat", "--out", tmp_path)
    charts = charts_of(Page(browser, tmp_path / "report.html"))
    goodput = charts["Goodput"]
    assert (goodput["x"], goodput["y"]) == ("loss", "Goodput (Gb/s)")
    means = [point["metrics"]["goodput_gbps"] for point in summary["points"]]
    for index, line in enumerate(goodput["lines"]):
        assert [point["x"] for point in line["data"]] == pytest.approx([1e-5, 1e-4, 1e-3, 1e-2])
        for drawn, mean in zip(line["data"], means[index::2], strict=True):
            assert (drawn["y"], drawn["error"]) == pytest.approx((mean["mean"], mean["ci95"]), rel=5e-3)
    assert len(charts["Latency, cumulative"]["lines"]) == 8
    assert min(chart["height"] for chart in charts.values()) > 150


def test_a_sweeps_values_stay_text(browser, tmp_path):
    rdmasim("sweep", "ping-pong", "--vary", f"description=plain,'{HOSTILE}'", "--out", tmp_path)
    page = Page(browser, tmp_path / "report.html")
    assert HOSTILE in page.text("td") and not page.all("img") and charts_of(page)


def test_a_run_plots_its_watched_ports_and_distributions(report):
    charts = charts_of(report("run", "studies/incast", "--set", "size=1MB"))
    assert charts["Queue depth"]["y"].startswith("Queue (") and "Flow completion time, cumulative" in charts
    uplink = charts["Rate on the wire"]["lines"][0]
    assert uplink["label"] == "leaf0 to spine0"
    assert uplink["data"][len(uplink["data"]) // 10]["y"] == pytest.approx(100, rel=0.1)
