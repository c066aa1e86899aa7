"""`validate`, `list` and `explain`."""
import pytest

from program import SCENARIOS, TOUR, document, rdmasim


def test_validate_accepts_the_library():
    assert rdmasim("validate", *SCENARIOS).stdout.splitlines() == [f"{path}: ok" for path in SCENARIOS]


def test_validate_goes_on_after_a_bad_file(scenario):
    bad = scenario("sede: 1")
    done = rdmasim("validate", bad, TOUR, status=2)
    assert done.stdout == f"{TOUR}: ok\n"
    assert done.stderr.startswith(f"{bad}:1:1: ")
    result = document("validate", bad, TOUR, status=2)
    assert result["verdict"] == "fail"
    assert [(entry["file"], entry["valid"]) for entry in result["files"]] == [
        (str(bad), False), (str(TOUR), True)]


def test_validate_takes_set_and_runs_nothing():
    rdmasim("validate", TOUR, "--set", "expect.metrics.drops=99")
    rdmasim("validate", TOUR, "--set", "size=fast", status=2)


@pytest.mark.parametrize("subject, name", [
    ("scenarios", "cm/lost-rtu"),
    ("quirks", "cqe.reads-length-on-error"),
    ("rules", "cqe.invalid-field-read"),
    ("profiles", "ideal"),
    ("packets", "rc.RNR_NAK"),
    ("statuses", "RETRY_EXC_ERR"),
    ("events", "SQ_DRAINED"),
    ("commands", "RTR2RTS_QP"),
    ("command-statuses", "BAD_QP_STATE"),
    ("errors", "EINVAL"),
    ("rejects", "28"),
    ("apr-statuses", "IS_CURRENT"),
    ("nvme-statuses", "INVALID_CNTLID"),
    ("naks", "0x62"),
    ("metrics", "goodput_gbps"),
])
def test_what_is_listed_is_explained(subject, name):
    items = {item["name"]: item for item in document("list", subject)[subject]}
    assert [line.split()[0] for line in rdmasim("list", subject).stdout.splitlines()] == list(items)
    match, = (item for item in document("explain", name)["matches"] if item["subject"] == subject)
    assert match["meaning"].startswith(items[name]["meaning"])
    assert items[name]["meaning"]
    assert items[name]["meaning"] in rdmasim("explain", name).stdout


def test_the_naks_are_those_of_rc():
    assert [(item["name"], item["meaning"]) for item in document("list", "naks")["naks"]] == [
        ("0x60", "NAK syndrome: PSN sequence error"),
        ("0x61", "NAK syndrome: invalid request"),
        ("0x62", "NAK syndrome: remote access error"),
        ("0x63", "NAK syndrome: remote operational error")]


def test_explain_ignores_case_and_the_c_prefix():
    assert document("explain", "ibv_wc_retry_exc_err") == document("explain", "RETRY_EXC_ERR")
