"""What --pcap writes, as outside judges see it."""
import pytest

from dissect import dissect, frames, infiniband_crcs_hold, nanoseconds, numbers, roce_crc_holds
from program import LIBRARY, TOUR, document, rdmasim

EXCHANGE = """
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471}
      - write: {size: 10001, remote: server.buf}
      - send: {size: 5, imm: 0xabcd1234}
      - read: {size: 100, remote: server.buf}
      - fetch_add: {remote: server.buf, offset: 16KiB, add: 7}
      - poll: {count: 4}
      - disconnect
  server:
    steps:
      - mr: {name: buf, size: 32KiB}
      - accept: {port: 7471, recv: {count: 1}}
"""

# Two writes of one packet each, whose first PSN is 100.
PAIRED = """
hosts:
  client:
    steps:
      - pair: {with: server, sq_psn: 100}
      - sleep: 5.000000007s
      - repeat: {times: 2, steps: [write: {remote: server.buf}, poll]}
  server:
    steps: [mr: {name: buf, size: 1KiB}, pair: client]
"""

OPCODE, PSN = "infiniband.bth.opcode", "infiniband.bth.psn"
WRITE_ONLY, ACK, UD_SEND = 10, 17, 100

FRAMINGS = {
    "ipv4": ("{}", "eth:ethertype:ip:udp", {"ip.src": "10.0.0.1", "udp.dstport": "4791"}),
    "ipv6": ("{ip_version: 6}", "eth:ethertype:ipv6:udp", {"ipv6.src": "fd00::1", "udp.dstport": "4791"}),
    "vlan": ("{vlan: {id: 100, priority: 3}}", "eth:ethertype:vlan:ethertype:ip:udp",
             {"vlan.id": "100", "vlan.priority": "3"}),
    "ib-local": ("{transport: ib}", "erf", {"infiniband.lrh.lnh": "0x02", "infiniband.lrh.slid": "1"}),
    "ib-global": ("{transport: ib, grh: true}", "erf",
                  {"infiniband.lrh.lnh": "0x03", "infiniband.grh.sgid": "fe80::2:c903:0:11"}),
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_an_exchange_is_dissected_and_has_good_crcs(scenario, capture, framing):
    network, layers, first_frame = FRAMINGS[framing]
    result = document("run", scenario(EXCHANGE), "--set", f"network={network}", "--pcap", capture)
    expected = {
        "infiniband.mad.attributeid": [0x10, 0x13, 0x14, 0x15, 0x16],  # REQ, REP, RTU, DREQ, DREP
        "infiniband.cm.req.serviceid.dport": [7471],
        "infiniband.reth.dmalen": [10001, 100],
        "infiniband.atomiceth.swapdt": [7],
    }
    rows = dissect(capture, OPCODE, PSN, "infiniband.bth.padcnt", "frame.comment", *expected, *first_frame)

    assert len(rows) == result["metrics"]["packets_sent"]
    assert all(row["frame.protocols"].startswith(layers + ":infiniband") for row in rows)
    assert not any(row["frame.comment"] for row in rows)
    assert {field: rows[0][field] for field in first_frame} == first_frame
    assert {field: numbers(rows, field) for field in expected} == expected
    requests = [row for row in rows if int(row[OPCODE]) not in (UD_SEND, 16, ACK, 18)]
    assert numbers(requests, OPCODE) == [6, 7, 8, 5, 12, 20]
    assert numbers(requests, "infiniband.bth.padcnt") == [0, 0, 3, 3, 0, 0]
    psns = numbers(requests, PSN)
    assert psns == list(range(psns[0], psns[0] + 6))
    assert all(map(infiniband_crcs_hold if layers == "erf" else roce_crc_holds, frames(capture)))


def test_the_judge_of_crcs_agrees_with_a_real_adapter():
    # A CNP from a ConnectX-4 Lx, as published in Scapy's test/contrib/roce.uts.
    frame = bytes.fromhex("e41d2dab2bc2 7cfe90643b32 0800 45c2003c 718c4000 40119161 0a001101 0a001201"
                          "000012b7 00280000 8100ffff 40000118 00000000" + "00" * 16 + "82fd002a")
    assert roce_crc_holds(frame)
    assert not roce_crc_holds(frame[:60] + b"\x01" + frame[61:])


def test_pause_frames_name_their_priority(capture):
    result = document("run", LIBRARY / "fabric/vlan-priority.yaml", "--pcap", capture)
    rows = dissect(capture, "eth.dst", "macc.opcode", "macc.cbfc.enbv", "macc.cbfc.pause_time.c3")
    pauses = [row for row in rows if row["macc.opcode"]]
    assert len(pauses) == result["packet_counts"]["pfc"]
    assert {row["eth.dst"] for row in pauses} == {"01:80:c2:00:00:01"}
    assert set(numbers(pauses, "macc.opcode")) == {0x101}
    assert set(numbers(pauses, "macc.cbfc.enbv")) == {1 << 3}
    quanta = numbers(pauses, "macc.cbfc.pause_time.c3")
    assert set(quanta) == {0, 0xffff}
    assert quanta.count(0xffff) == result["metrics"]["pfc_pauses"]


# At 8 Gb/s a byte takes a nanosecond. Beside its 64 bytes and 32 of BTH, RETH and ICRC, a write has 28 of
# IP and UDP and 38 of Ethernet (preamble and gap included), or 8 of LRH, 2 of VCRC and 2 of delimiters.
@pytest.mark.parametrize("transport, wire_size", [("roce", 162), ("ib", 108)])
def test_times_are_exact_to_the_nanosecond(scenario, capture, transport, wire_size):
    network = f"network={{transport: {transport}, rate: 8Gbps, delay: 333ns}}"
    rdmasim("run", scenario(PAIRED), "--set", network, "--pcap", capture)
    write, ack = map(nanoseconds, dissect(capture, "frame.time_epoch")[:2])
    assert (write, ack - write) == (5_000_000_007, wire_size + 333)


@pytest.mark.parametrize("fault, frame, comment", [
    ("drop: {packet: rc.WRITE, nth: 2}", 3, "fault: dropped"),
    ("corrupt: {packet: rc.ACK, nth: 1}", 2, "fault: corrupted"),
    ("duplicate: {packet: rc.WRITE, nth: 1}", 1, "fault: duplicated"),
    ("delay: {packet: rc.ACK, nth: 2, by: 3us}", 4, "fault: delayed by 3 us"),
    ("rewrite: {packet: rc.ACK, nth: 1, set: {msn: 9}}", 2, "fault: rewritten with msn=0x9"),
    ("link_down: {host: server, at: 5.0000005s, for: 1ms}", 1, "fault: lost"),
])
def test_only_the_frame_that_a_fault_touched_has_a_comment(scenario, capture, fault, frame, comment):
    rdmasim("run", scenario(PAIRED), "--set", f"faults=[{fault}]", "--pcap", capture)
    comments = [row["frame.comment"] for row in dissect(capture, "frame.comment")]
    assert [number for number, text in enumerate(comments, 1) if text] == [frame]
    assert comments[frame - 1].startswith(comment)
    assert all(map(roce_crc_holds, frames(capture)))


def test_a_tap_sees_what_arrives_and_when(scenario, capture):
    path = scenario(PAIRED + "faults: [drop: {packet: rc.WRITE, nth: 1}]")
    seen = {}
    for host in "client", "server":
        rdmasim("run", path, "--pcap", capture, "--tap", host)
        seen[host] = dissect(capture, OPCODE, PSN, "frame.time_epoch")
    assert numbers(seen["client"], PSN) == [100, 100, 100, 101, 101]
    assert numbers(seen["server"], PSN) == [100, 100, 101, 101]
    assert numbers(seen["server"], OPCODE) == [WRITE_ONLY, ACK, WRITE_ONLY, ACK]
    # 1 us of cable, and 162 bytes at 100 Gb/s.
    assert nanoseconds(seen["server"][0]) - nanoseconds(seen["client"][1]) in (1012, 1013)


@pytest.mark.parametrize("transport, holds", [("roce", roce_crc_holds), ("ib", infiniband_crcs_hold)])
def test_a_corrupted_frame_reaches_the_tap_with_a_bad_crc(scenario, capture, transport, holds):
    path = scenario(PAIRED + "faults: [corrupt: {packet: rc.WRITE, nth: 1}]")
    rdmasim("run", path, "--set", f"network.transport={transport}", "--pcap", capture, "--tap", "server")
    assert list(map(holds, frames(capture))) == [False, True, True, True, True]


def test_recording_changes_no_result(capture):
    assert document("run", TOUR, "--pcap", capture) == document("run", TOUR)
