"""Output that cannot be written is status 3, and never costs an older file."""
import os
import resource

import pytest

from dissect import frames
from program import TOUR, document, rdmasim


def test_a_missing_folder(tmp_path):
    path = tmp_path / "missing/out.pcapng"
    assert f"cannot write {path}: No such file" in rdmasim("run", TOUR, "--pcap", path, status=3).stderr
    assert "cannot write" in document("run", TOUR, "--pcap", path, status=3)["error"]["message"]


def test_a_folder_in_place_of_a_file(tmp_path):
    assert "Is a directory" in rdmasim("run", TOUR, "--pcap", tmp_path, status=3).stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_no_room_for_standard_output(flags):
    with open("/dev/full", "w") as full:
        assert "standard output" in rdmasim("run", TOUR, *flags, stdout=full, status=3).stderr


def test_a_reader_that_has_left_is_no_failure():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert rdmasim("run", TOUR, stdout=pipe).stderr == ""


@pytest.mark.parametrize("missing", [1, 20_000], ids=["at-the-end", "midway"])
def test_a_failed_write_keeps_the_older_file(capture, missing):
    rdmasim("run", TOUR, "--pcap", capture)
    older = capture.read_bytes()
    limit = len(older) - missing
    done = rdmasim("run", TOUR, "--seed", "2", "--pcap", capture, status=3,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "File too large" in done.stderr
    assert capture.read_bytes() == older
    assert list(capture.parent.iterdir()) == [capture]


def test_a_good_write_replaces_the_target_of_a_link_and_keeps_its_mode(tmp_path, capture):
    capture.write_text("older")
    capture.chmod(0o640)
    link = tmp_path / "link.pcapng"
    link.symlink_to(capture)
    rdmasim("run", TOUR, "--pcap", link)
    assert link.is_symlink()
    assert len(frames(capture)) == 16
    assert capture.stat().st_mode & 0o777 == 0o640
    assert list(capture.parent.iterdir()) == [capture]


def test_a_capture_never_overwrites_its_scenario(scenario):
    path = scenario(TOUR.read_text())
    assert "overwrite" in rdmasim("run", path, "--pcap", path, status=2).stderr
    assert path.read_text() == TOUR.read_text()
