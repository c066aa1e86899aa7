"""`explain` of what people paste. The lines are written here, in the forms that the named programs print."""
import ctypes
import random

import pytest

from program import LIBRARY, document, rdmasim

ZEROS = "00000000 00000000 00000000 00000000\n"
# A write on QP 0x1b3 whose retries ran out: vendor code 0x81, syndrome 0x15, WQE 7, a requester's error.
MLX5_WORDS = "mlx5: node1: got completion with error:\n" + 3 * ZEROS + "00000000 00008115 080001b3 0007e0d2\n"
MLX5_BYTES = "".join(
    f"[ 81.000{row}] cqe_dump: 000000{row}0: {bytes.fromhex(line).hex(' ')}\r\n"
    for row, line in enumerate(MLX5_WORDS.splitlines()[1:]))


def found(*words, **more):
    return [(match["subject"], match["name"]) for match in document("explain", *words, **more)["matches"]]


def test_every_wording_of_libibverbs_gives_its_own_status_or_event():
    library = ctypes.CDLL("libibverbs.so.1")
    library.ibv_wc_status_str.restype = library.ibv_event_type_str.restype = ctypes.c_char_p
    cases = [(library.ibv_wc_status_str, "statuses", range(1, 22)),
             (library.ibv_event_type_str, "events", [*range(11), 15, 16])]
    for wording_of, subject, numbers in cases:
        for number in numbers:
            match, = document("explain", wording_of(number).decode())["matches"]
            assert (match["subject"], match["number"]) == (subject, number)


@pytest.mark.parametrize("text, name", [
    ("transport retry counter exceeded", "RETRY_EXC_ERR"),
    ("RNR retry counter exceeded", "RNR_RETRY_EXC_ERR"),
    ("WR flushed", "WR_FLUSH_ERR"), ("IB_WC_REM_ACCESS_ERR", "REM_ACCESS_ERR"), ("-110", "ETIMEDOUT"),
    ("IBT_WC_TRANS_TIMEOUT_ERR", "RETRY_EXC_ERR"), ("IBT_ERROR_ACCESS_VIOLATION_CHAN", "QP_ACCESS_ERR"),
    ("IBT_CM_CONN_STALE", "10"), ("IBT_CM_INVALID_ALT_FLOW", "33"), ("-19", "ENODEV"), ("f9", "0xf9"),
    ("MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR", "0x15"), ("'Local Protection Error.'", "LOC_PROT_ERR")])
def test_a_name_or_wording_whether_quoted_or_not(text, name):
    assert [each for _, each in found(text)] == [name]
    assert found(*text.split()) == found(text)


def test_a_bare_number_lists_all_its_meanings():
    assert found("0x5") == found("5")
    assert {("statuses", "WR_FLUSH_ERR"), ("syndromes", "0x5"), ("errors", "EIO"), ("rejects", "5"),
            ("events", "SQ_DRAINED"), ("events", "CONNECT_RESPONSE")} <= set(found("5"))
    assert ("vendor-codes", "0x81") in found("129")


@pytest.mark.parametrize("line, names", [
    ("NET/IB : Got completion from peer 10.0.0.2<4420> with status=12 opcode=1 len=0 vendor err 129",
     ["RETRY_EXC_ERR", "0x81"]),
    ("NET/IB : Got completion with error 5, opcode 0, len 0, vendor err 249", ["WR_FLUSH_ERR", "0xf9"]),
    (" Failed status 10: wr_id 0 syndrom 0x88", ["REM_ACCESS_ERR", "0x88"]),
    ("iser: command failure: remote access error (10) vend_err 88", ["REM_ACCESS_ERR", "0x88"]),
    ("Local protection error on mlx5_0:1/IB (synd 0x4 vend 0x32 hw_synd 0/146)", ["LOC_PROT_ERR", "0x32"]),
    ("nvme nvme0: RECV for CQE 0x00000000aa failed with status WR flushed (5)", ["WR_FLUSH_ERR"]),
    ("nvme nvme0: SEND for CQE 0x00000000aa failed with status fatal error (19)", ["FATAL_ERR"]),
    ("nvme nvme0: Connect rejected: status 8 (invalid service ID).", ["8"]),
    ("nvme nvme0: Connect rejected: status 28 (consumer defined) nvme status 4 (invalid host SQ size).",
     ["28", "INVALID_HSQSIZE"]),
    ("nvme nvme0: rdma connection establishment failed (-104)", ["ECONNRESET"]),
    ("nvme nvme0: Connect command failed, error wo/DNR bit: 386", ["CONNECT_INVALID_PARAM"]),
    ("nvme nvme1: I/O tag 3 (0003) opcode 0x1 (Write) QID 2 timeout", ["command-timeout"]),
    ("nvmet: ctrl 1 keep-alive timer (5 seconds) expired!", ["keep-alive-expired"]),
    ("cma event RDMA_CM_EVENT_REJECTED, error 10", ["REJECTED", "10"]),
    ("cma event RDMA_CM_EVENT_ADDR_ERROR, error -110", ["ADDR_ERROR", "ETIMEDOUT"]),
    ("mlx4_core 0000:03:00.0: command 0x1b failed: fw status = 0x10", ["RTR2RTS_QP", "BAD_QP_STATE"]),
    ("ibv_reg_mr: Cannot allocate memory", ["ENOMEM"])])
def test_a_line_gives_what_it_mentions_and_no_more(line, names):
    assert [name for _, name in found(line)] == names
    assert [name for _, name in found(input=line.encode())] == names


@pytest.mark.parametrize("dump", [MLX5_WORDS, MLX5_BYTES, MLX5_WORDS.splitlines()[-1], MLX5_WORDS.upper()])
def test_a_dump_of_mlx5_is_decoded(dump):
    for result in document("explain", *dump.split()), document("explain", input=dump.encode()):
        status, vendor_code = result["matches"]
        assert (status["name"], vendor_code["name"]) == ("RETRY_EXC_ERR", "0x81")
        cqe, = status["cqes"]
        assert [cqe[field] for field in ("driver", "queue", "request", "qpn", "wqe_counter")] == [
            "mlx5", "send", "0x08, RDMA_WRITE", "0x1b3", "7"]


def test_a_responders_dump_has_its_srq():
    dump = 2 * ZEROS + "00000042 00000000 00000000 00000000\n00000000 00006801 000001b3 0009e0e2\n"
    status, = document("explain", "-", input=dump.encode())["matches"]
    cqe, = status["cqes"]
    assert (status["name"], cqe["queue"], cqe["srqn"]) == ("LOC_LEN_ERR", "receive", "0x42")


def test_the_models_own_report_is_read_back_as_a_dump_of_mlx4():
    report = rdmasim("run", "events/out-of-bounds").stdout
    status, = (match for match in document("explain", input=report.encode())["matches"] if "cqes" in match)
    assert status["name"] == "REM_ACCESS_ERR"
    cqe, = status["cqes"]
    assert [cqe[field] for field in ("driver", "qpn", "vendor_err")] == ["mlx4", "0x48", "0x88 (136)"]


def test_a_log_is_told_in_order_and_each_thing_once():
    log = ("usb 1-1: device descriptor read/64, error -71\nacpi: fatal error, general error\n" + MLX5_WORDS
           + 20000 * "nvme nvme0: RECV for CQE 0x1 failed with status WR flushed (5)\n"
           + "nvme nvme0: Reconnecting in 10 seconds...")
    matches = document("explain", input=log.encode())["matches"]
    assert [(match["name"], match["line"], match["count"]) for match in matches] == [
        ("RETRY_EXC_ERR", 7, 1), ("0x81", 7, 1), ("WR_FLUSH_ERR", 8, 20000), ("error-recovery", 20008, 1)]


@pytest.mark.parametrize("log", [b"", b"all is well\n", random.Random(1).randbytes(200000)], ids=len)
def test_a_log_with_nothing_to_explain_is_no_success(log):
    assert document("explain", input=log, status=4)["matches"] == []


@pytest.mark.parametrize("text, suggestion", [
    ("transprot retry counter exceded", "transport retry counter exceeded"),
    ("IBV_WC_RETRY_EXC_ER", "IBV_WC_RETRY"),
    ("0x5555", None), ("rxx", None), ("the printer is on fire", None), ("retry", None)])
def test_only_what_is_near_is_suggested(text, suggestion):
    message = rdmasim("explain", text, status=2).stderr
    assert f"did you mean '{suggestion}" in message if suggestion else "?" not in message


@pytest.mark.parametrize("subject", ["statuses", "events"])
def test_the_scenario_that_is_named_shows_the_thing(subject):
    names = [item["name"] for item in document("list", subject)[subject]]
    shown = [match for match in document("explain", *names)["matches"] if "scenario" in match]
    assert len(shown) > 10
    for match in shown:
        text = rdmasim("run", match["scenario"], "--show=all", "--ladder=full").stdout
        assert match["causes"] and match["name"] in text, match["name"]


def test_every_scenario_that_is_named_exists():
    subjects = ["quirks", "rules", "errors", "rejects", "naks", "command-statuses", "nvme-statuses",
                "messages"]
    names = [item["name"] for subject in subjects for item in document("list", subject)[subject]]
    scenarios = {match.get("scenario") for match in document("explain", *names)["matches"]}
    assert len(scenarios) > 40
    assert [name for name in scenarios - {None} if not (LIBRARY / f"{name}.yaml").exists()] == []
