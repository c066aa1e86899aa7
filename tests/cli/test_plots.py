"""The plots of sweeps and of runs, and the files that they are saved as."""
import re
import statistics
from xml.etree import ElementTree

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from pages import HOSTILE, Page
from program import PATIENCE, document

SVG = "{http://www.w3.org/2000/svg}"
INCAST = """
    params: {size: 200KB, senders: 2}
    network: {topology: {star: {hosts: 9}}, buffer: 64MB, ecn: {min: 5KB, max: 50KB}}
    traffic: [{pattern: incast, to: h0, senders: "${senders}", size: "${size}"}]
    watch: {ports: [{to: h0}], flows: [{from: h1, to: h0}]}
"""
MIX = """
    network: {topology: {star: {hosts: 4}}}
    traffic: [{pattern: poisson, load: 0.5, duration: 1ms, sizes: [[0, 0], [5KB, 0.5], [200KB, 1]]}]
    statistics: {size_bins: [3KB, 30KB, 100KB, 200KB]}
"""
CONTROLS = ["--vary", "network.congestion=none,dcqcn"]


@pytest.fixture
def sweep(browser, tmp_path):
    def make(*arguments, **options):
        summary = document("sweep", *arguments, "--out", tmp_path / "out", **options)
        return Page(browser, tmp_path / "out/report.html"), summary
    return make


def column(rows, name):
    return [float(row[name]) for row in rows]


def group(svg, name):
    return svg.find(f"{SVG}g[@id='{name}']")


def texts(element):
    return [text.text for text in element.iter(SVG + "text")]


def test_a_sweep_plots_its_means_with_units_and_intervals(sweep):
    page, summary = sweep("studies/loss-recovery", "--vary", "loss=0.001%..1%*10", "--seeds", "2",
                          "--vary", "network.recovery=go_back_n,selective_repeat")
    assert page.titles()[:2] == ["Goodput", "Retransmissions"] and len(page.titles()) <= 3
    means = [point["metrics"]["goodput_gbps"] for point in summary["points"]]
    curves = page.curves("Goodput")
    assert list(curves) == ["go_back_n", "selective_repeat"]
    for index, rows in enumerate(curves.values()):
        assert column(rows, "loss") == [1e-5, 1e-4, 1e-3, 1e-2]
        assert [row["label"] for row in rows] == ["0.001%", "0.01%", "0.1%", "1%"]
        assert column(rows, "Goodput (Gb/s)") == pytest.approx([one["mean"] for one in means[index::2]], 1e-5)
        assert column(rows, "ci95") == pytest.approx([one["ci95"] for one in means[index::2]], 5e-3)


def test_a_mix_of_sizes_leads_with_slowdown_by_size_over_all_seeds(sweep, scenario):
    page, summary = sweep(scenario(MIX), *CONTROLS, "--seeds", "2")
    assert page.titles()[:2] == ["p95 slowdown by flow size", "Mean slowdown by flow size"]
    assert summary["main_metrics"][0] == "slowdown_mean"
    rows = page.curves("p95 slowdown by flow size")["dcqcn"]
    runs = [document("run", scenario(MIX), "--set", "network.congestion=dcqcn", "--seed", seed)
            for seed in "12"]
    assert column(rows, "Flow size, up to") == [3e3, 3e4, 1e5, 2e5]
    assert column(rows, "p95 slowdown") == pytest.approx(
        [statistics.mean(run["slowdown_by_size"][index]["p95"] for run in runs) for index in range(4)], 1e-5)


def test_a_collective_leads_with_bus_bandwidth_and_each_job_has_plots(sweep, scenario):
    path = scenario("""
        network: {topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}}}
        traffic:
          - {name: a, pattern: all_reduce, size: 1MB, ranks: [h0, h4, h1, h5]}
          - {name: b, pattern: all_gather, size: 1MB, ranks: [h2, h6, h3, h7]}
    """)
    page, _ = sweep(path, "--vary", "network.routing=ecmp,spray")
    assert page.titles()[0] == "Bus bandwidth" and "Goodput" not in page.titles()
    runs = [document("run", path, "--set", f"network.routing={routing}") for routing in ("ecmp", "spray")]
    assert column(page.unfold().curves("Bus bandwidth, b")[""], "Bus bandwidth (Gb/s)") == pytest.approx(
        [run["jobs"][1]["bus_bandwidth_gbps"] for run in runs], rel=1e-5)


def test_a_bounded_figure_leads_and_shows_the_runs_that_break_the_bound(sweep, scenario):
    page, _ = sweep(scenario(INCAST), "--vary", "senders=2,3,5", "--set", "expect.metrics.drops=0",
                    "--set", "expect.ports=[{to: h0, queue_max: {max: 500KB}}]", status=1)
    title = "Longest queue, switch0 to h0"
    assert page.titles()[0] == title and "Drops" not in page.titles()
    # The link carries one sender's data while the others' piles up.
    assert column(page.curves(title)[""], "Longest queue (KB)") == pytest.approx([204, 408, 816], rel=0.03)
    assert "did not pass are included" in page.figure(title).text
    assert "senders=5 (did not pass)" in page.unfold().curves("Peak queue, switch0 to h0")


def test_no_curve_is_dropped_and_those_of_a_plot_all_look_different(sweep, scenario):
    page, _ = sweep(scenario(INCAST), "--vary", "size=10KB..140KB+10KB", "--vary", "senders=2,3", *CONTROLS,
                    "--set", "watch.flows=[]")
    names = []
    for title in page.unfold().titles():
        if not title.startswith("Queue length, cumulative"):
            continue
        svg = ElementTree.parse(page.save(title, "svg")).getroot()
        looks = [(curve[0].get("stroke"), curve[0].get("stroke-dasharray")) for curve in group(svg, "curves")]
        assert len(set(looks)) == len(looks) == len(texts(group(svg, "legend")))
        names += texts(group(svg, "legend"))
    assert len(set(names)) == len(names) == 14 * 2 * 2
    # The plots far down a group are drawn once they are in view.
    last = page.all("#charts details:nth-of-type(2) canvas")[-1]
    page.driver.execute_script("arguments[0].scrollIntoView()", last)
    is_drawn = "return Chart.getChart(arguments[0])?.chartArea.height > 150"
    WebDriverWait(page.driver, PATIENCE).until(lambda driver: driver.execute_script(is_drawn, last))


def test_a_saved_plot_is_a_vector_drawing_to_scale(sweep, scenario):
    page, summary = sweep(scenario(INCAST), "--vary", "size=100KB,200KB,400KB", *CONTROLS)
    path = page.unfold().save("Longest flow", "svg")
    svg = ElementTree.parse(path).getroot()
    assert path.name == "longest-flow.svg"
    assert {element.tag.removeprefix(SVG) for element in svg.iter()} == {
        "svg", "title", "desc", "rect", "g", "path", "text"}
    assert texts(group(svg, "legend")) == ["none", "dcqcn"]
    assert {"size", "100KB", "400KB", "Longest completion time (µs)"} <= set(texts(group(svg, "axes")))
    # Read the first curve off the picture, against the labels of the axis.
    ticks = [(float(text.text), float(text.get("y")) - 4.5) for text in group(svg, "axes").iter(SVG + "text")
             if text.get("text-anchor") == "end"]
    (low, bottom), (high, top) = ticks[0], ticks[-1]
    heights = [float(y) for y in re.findall(r"[ML]\S+ ([\d.]+)", group(svg, "curves")[0][0].get("d"))]
    assert [low + (high - low) * (bottom - y) / (bottom - top) for y in heights] == pytest.approx(
        [point["metrics"]["fct_max_ns"]["mean"] / 1000 for point in summary["points"][::2]], rel=0.01)

    page.figure("Longest flow").find_element(By.CSS_SELECTOR, ".legend button").click()
    svg = ElementTree.parse(page.save("Longest flow", "svg")).getroot()
    assert texts(group(svg, "legend")) == list(page.curves("Longest flow")) == ["dcqcn"]
    assert len(group(svg, "curves")) == 1


def test_names_stay_text_on_the_page_and_in_saved_files(sweep, scenario):
    path = scenario("""
        hosts: {"../</text>&\\uffff\\e": {}, b: {}}
        traffic: [{pattern: permutation, size: 100KB}]
        watch: [{to: b}]
    """)
    page, _ = sweep(path, "--vary", f"""description='=1+1, "x"','{HOSTILE}'""")
    assert HOSTILE in page.text("td") and HOSTILE in page.unfold().text(".legend")
    assert not page.all("img") and page.driver.title != "1"
    assert [row["description"] for row in page.curves("Goodput")[""]] == ['\'=1+1, "x"', HOSTILE]
    bars = ElementTree.parse(page.save("Goodput", "svg")).getroot()
    assert HOSTILE.replace(" ", "") in "".join(texts(bars)).replace(" ", "")
    title = next(title for title in page.titles() if title.startswith("Rate on the wire"))
    saved = page.save(title, "svg")
    assert re.fullmatch(r"[a-z0-9-]+\.svg", saved.name)
    curves = ElementTree.parse(saved).getroot()
    assert "../</text>&" in curves.find(SVG + "title").text
    assert HOSTILE.replace(" ", "") in "".join(texts(group(curves, "legend"))).replace(" ", "")
    assert not [each for each in [*bars.iter(), *curves.iter()] if each.tag.endswith(("img", "script"))]


def test_a_run_plots_what_it_watches(report, scenario):
    command = ["run", scenario(INCAST), "--set", "network.congestion=hpcc", "--set", "size=1MB",
               "--set", "watch.warm_up=20us"]
    watch = document(*command)["watch"]
    page = report(*command)
    assert "peak of its interval" in page.figure("Peak queue").text
    rates = page.curves("Rate on the wire")["switch0 to h0"]
    assert rates[0]["Time since the first post (µs)"] == "20.5"
    assert statistics.mean(column(rates, "Rate (Gb/s)")) == pytest.approx(watch["ports"][0]["gbps"], rel=0.02)
    lengths = page.curves("Queue length, cumulative")["switch0 to h0"]
    assert column(lengths, "Queue (KB)")[95] * 1000 == pytest.approx(watch["ports"][0]["queue_p95"])
    for title, label, name, unit in [("QP's window", "Window (KB)", "window_bytes", 1000),
                                     ("QP's round trip", "Round trip (µs)", "round_trip_ns", 1000),
                                     ("QP's rate limit", "Rate limit (Gb/s)", "rate_limit_gbps", 1)]:
        rows = [row for row in page.curves(title)["h1 to h0"] if row[label]]
        assert statistics.mean(column(rows, label)) * unit == pytest.approx(watch["flows"][0][name], rel=0.02)


def test_a_run_plots_slowdown_against_size(report, scenario):
    bins = document("run", scenario(MIX))["slowdown_by_size"][:4]
    curves = report("run", scenario(MIX)).curves("Slowdown by flow size")
    assert list(curves) == ["mean", "p50", "p95", "p99"]
    for name, rows in curves.items():
        assert column(rows, "Slowdown") == [each[name] for each in bins]
