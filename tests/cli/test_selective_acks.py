"""Recovery by selective ACKs, windows, and the headers that they need."""
import pytest

from dissect import dissect, frames, roce_crc_holds
from program import LIBRARY, document, rdmasim

FLOW = """
    network: {recovery: sack}
    traffic: [{from: h0, to: h1, size: 64KiB, count: 4}]
    """
DATA_PACKETS = {"write": "rc.WRITE", "send": "rc.SEND", "read": "rc.READ_RESP"}


def metrics_of(path, *settings):
    return document("run", path, *(f"--set={setting}" for setting in settings))["metrics"]


@pytest.mark.parametrize("op", DATA_PACKETS)
def test_late_packets_are_not_sent_again(scenario, op):
    fault = f"faults=[delay: {{packet: {DATA_PACKETS[op]}, nth: [1, 7, 16, 17, 40], by: 1ms}}]"
    metrics = metrics_of(scenario(FLOW), f"traffic.0.op={op}", fault)
    assert (metrics["retransmits"], metrics["bytes_delivered"]) == (0, 4 << 16)


@pytest.mark.parametrize("op", DATA_PACKETS)
def test_only_lost_packets_are_sent_again(scenario, op):
    fault = f"faults=[drop: {{packet: {DATA_PACKETS[op]}, nth: [1, 7, 16, 17, 40]}}]"
    result = document("run", scenario(FLOW), "--set", f"traffic.0.op={op}", "--set", fault)
    assert result["packet_counts"][DATA_PACKETS[op]] == 64 + 5
    assert result["metrics"]["fct_max_ns"] < 3_000_000


def test_without_pfc_a_lost_last_packet_does_not_wait_for_the_qps_timeout(scenario):
    metrics = metrics_of(scenario(FLOW),
                         "network={topology: star, pfc: false, recovery: sack, switch: {queue_limit: 125KB}}",
                         "faults=[drop: {packet: rc.WRITE, nth: 64}]")
    # The data takes 22 us, the wait is 15 us and six queues of 10 us, and a round trip is under 5 us.
    assert metrics["retransmits"] == 1 and metrics["fct_max_ns"] == pytest.approx(101_500, abs=2000)


def test_a_send_that_was_held_and_then_finds_no_receive_does_not_complete(scenario):
    path = scenario("""
        network: {recovery: sack}
        hosts:
          client:
            steps: [pair: {with: server, rnr_retry: 0}, send, send, poll, poll: {status: RNR_RETRY_EXC_ERR}]
          server: {steps: [pair: client, recv, poll]}
        faults: [delay: {packet: rc.SEND, nth: 1, by: 10us}]
        """)
    assert metrics_of(path)["reordered"] == 1


def test_an_early_write_with_a_bad_key_is_refused_in_its_turn(scenario):
    path = scenario("""
        network: {recovery: sack}
        hosts:
          client:
            steps: [pair: server, write: {remote: server.a}, write: {remote: server.a, rkey: 1},
                    poll, poll: {status: REM_ACCESS_ERR}]
          server: {steps: [mr: {name: a, size: 64}, pair: client]}
        faults: [delay: {packet: rc.WRITE, nth: 1, by: 10us}]
        """)
    assert metrics_of(path)["bytes_delivered"] == 64


@pytest.mark.parametrize("name", ["rc/tour", "rc/atomics", "rc/scatter-gather", "rc/rnr-recovery",
                                  "rc/fence", "nvme/tour"])
def test_a_search_finds_nothing(tmp_path, name):
    rdmasim("fuzz", LIBRARY / f"{name}.yaml", "--set", "network.recovery=sack", "--runs", "2500",
            "--out", tmp_path / "out")


@pytest.mark.parametrize("seed", range(1, 7))
@pytest.mark.parametrize("network", ["{routing: spray}", "{routing: adaptive, congestion: hpcc}",
                                     "{routing: spray, congestion: nscc, switch: {trimming: true}, "
                                     "spray: reps}"])
def test_every_operation_survives_a_bad_fabric(scenario, network, seed):
    path = scenario("""
        traffic:
          - {pattern: incast, to: h0, senders: 5, size: 100KB, count: 3}
          - {from: h0, to: h7, op: read, size: 100KB, count: 5}
          - {from: h6, to: h0, op: send, size: 9000, count: 30, depth: 4}
          - {from: h5, to: h0, op: fetch_add, count: 50, depth: 8}
        faults: [drop: {probability: 1%}, duplicate: {probability: 1%}, delay: {probability: 1%, by: 300us}]
        """)
    metrics = metrics_of(path, f"network={network}", "network.topology={fat_tree: {k: 4}}", f"seed={seed}")
    assert metrics["flows_completed"] == 8


@pytest.mark.parametrize("recovery", ["go_back_n", "selective_repeat", "sack"])
@pytest.mark.parametrize("size, count", [("4MiB", 1), ("1KiB", 4096)])
def test_a_window_allows_its_bytes_each_round_trip(scenario, recovery, size, count):
    path = scenario(f"""
        network: {{delay: 50us, window: 64KiB, recovery: {recovery}}}
        traffic: [{{from: h0, to: h1, size: {size}, count: {count}}}]
        """)
    assert metrics_of(path)["goodput_gbps"] == pytest.approx(8 * 65536 / 100_000, rel=0.01)


@pytest.mark.parametrize("window, share", [("bdp", 1), ("0.5bdp", 0.5)])
@pytest.mark.parametrize("profile", [[], ["defaults.profile=connectx6"]])
def test_a_window_of_one_bdp_just_fills_the_longest_path(scenario, window, share, profile):
    path = scenario("""
        network: {topology: {fat_tree: {k: 4}}, rate: 40Gbps}
        traffic: [{from: h0, to: h15, size: 20MB}]
        """)
    full = metrics_of(path, *profile)["goodput_gbps"]
    limited = metrics_of(path, f"network.window={window}", *profile)
    assert limited["goodput_gbps"] == pytest.approx(share * full, rel=0.08)


@pytest.mark.parametrize("network, words", [
    ("{recovery: sack}", ["left=4096", "sack=0x", "answers=0x"]),
    ("{topology: star, congestion: hpcc}", ["hops=0", "hops=1 [at "])])
def test_our_own_headers_pass_tshark_and_show_decodes_them(scenario, capture, network, words):
    rdmasim("run", scenario(FLOW), "--set", f"network={network}",
            "--set", "faults=[drop: {packet: rc.WRITE, nth: 2}]", "--pcap", capture)
    dissect(capture)
    assert all(roce_crc_holds(frame) for frame in frames(capture))
    shown = rdmasim("show", capture).stdout
    assert [word for word in words if word not in shown] == []
    assert " size=4096 " in shown and " size=4116 " not in shown
    assert document("check", capture, status=None)["violations"] == []


def test_a_span_stops_the_requester_behind_a_gap(scenario, capture):
    rdmasim("run", scenario(FLOW), "--set", "network={recovery: sack, sack: {span: 10}}",
            "--set", "faults=[drop: {packet: rc.WRITE, nth: 3}]", "--pcap", capture)
    rows = [row for row in dissect(capture, "infiniband.bth.psn", "infiniband.bth.opcode")
            if row["infiniband.bth.opcode"] != "17"]
    psns = [int(row["infiniband.bth.psn"]) for row in rows]
    # The lost packet and the nine after it go out, and then nothing until its repair.
    assert [psn - psns[0] for psn in psns[:14]] == [*range(12), 2, 12]
