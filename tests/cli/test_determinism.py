"""g++ with optimisation and clang with sanitizers give the same bytes."""
import pytest

from program import LIBRARY, SANITIZE, SMALL_SCENARIOS, TOUR, rdmasim


@pytest.mark.parametrize("path", SMALL_SCENARIOS, ids=lambda path: str(path.relative_to(LIBRARY)))
def test_a_library_scenario_passes_alike_in_both_builds(path):
    assert rdmasim("run", path, "--json", binary=SANITIZE).stdout == rdmasim("run", path, "--json").stdout


@pytest.mark.parametrize("transport", ["roce", "ib"])
def test_ladder_and_capture_are_alike_in_both_builds(capture, transport):
    command = ["run", TOUR, "--set", f"network.transport={transport}", "--show", "all", "--pcap", capture]
    release = rdmasim(*command).stdout, capture.read_bytes()
    assert (rdmasim(*command, binary=SANITIZE).stdout, capture.read_bytes()) == release
