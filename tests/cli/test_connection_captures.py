"""CM messages and NVMe capsules, as tshark sees them."""
import pytest

from dissect import dissect, frames, infiniband_crcs_hold, numbers, roce_crc_holds
from program import LIBRARY, rdmasim

ATTRIBUTE, DATA = "infiniband.mad.attributeid", "infiniband.mad.data"
REQ, MRA, REP, RTU, SIDR_REQ, SIDR_REP, LAP, APR = 0x10, 0x11, 0x13, 0x14, 0x17, 0x18, 0x19, 0x1a
CRCS = {"roce": roce_crc_holds, "ib": infiniband_crcs_hold}


@pytest.fixture
def rows_of(capture):
    """Dissects the capture of a library scenario."""
    def run(name, *fields, transport=None):
        change = ["--set", f"network.transport={transport}"] if transport else []
        rdmasim("run", LIBRARY / f"{name}.yaml", *change, "--pcap", capture)
        return dissect(capture, ATTRIBUTE, DATA, *fields)
    return run


def bodies(rows, attribute):
    """What follows the MAD header, for the messages whose fields tshark does not know."""
    return [bytes.fromhex(row[DATA]) for row in rows if numbers([row], ATTRIBUTE) == [attribute]]


def number(body, offset, size):
    return int.from_bytes(body[offset:offset + size], "big")


@pytest.mark.parametrize("name, expected", [
    ("cm/slow-apr", {ATTRIBUTE: [REQ, REP, RTU, LAP, LAP, MRA, APR]}),
    ("cm/stale-after-reboot", {"infiniband.cm.rej.reason": [10], "infiniband.cm.rej.msgrej": [0]}),
    ("cm/stale-after-crash", {"infiniband.cm.rej.reason": [10], "infiniband.cm.rej.msgrej": [1]}),
    ("cm/redirects", {"infiniband.cm.rej.reason": [24, 24, 25],
                      "infiniband.cm.rej.rejinfolen": [72, 72, 16]}),
    ("cm/uc", {"infiniband.cm.req.transpsvctype": [0, 1],
               "infiniband.cm.req.serviceid.protocol": [0x06, 0x3f]}),
    ("scripts/class-port-info", {ATTRIBUTE: [1] * 4, "infiniband.mad.method": [0x01, 0x81] * 2,
                                 "infiniband.mad.status": [0, 0, 0, 0x0c]}),
    ("nvme/rejects", {"nvme-rdma.cm.rej.status": [2, 4, 6], "nvme-rdma.cm.rej.recfmt": [0, 0, 0]}),
    ("nvme/strict-rejects", {"nvme-rdma.cm.rej.status": [7, 8, 3, 4, 5, 9]}),
])
def test_messages_have_the_expected_fields(rows_of, name, expected):
    rows = rows_of(name, *expected)
    assert {field: numbers(rows, field) for field in expected} == expected


def test_the_ip_cm_header_holds_ipv6_addresses(rows_of):
    fields = [f"infiniband.cm.req.ip_cm.{name}" for name in ("ipv", "sip6", "dip6", "private")]
    version, source, destination, data = map(rows_of("cm/ipv6", *fields)[0].get, fields)
    assert (int(version, 0), source, destination) == (6, "2001:db8::1", "2001:db8::2")
    assert bytes.fromhex(data) == (b"0123456789" * 6)[:56]


def test_the_alternate_path_of_a_req_is_the_one_that_traffic_moves_to(rows_of):
    rows = rows_of("cm/alt-path-in-req", "infiniband.lrh.slid", "infiniband.lrh.dlid", *(
        f"infiniband.cm.req.{path}_{end}lid" for path in ("prim", "alt") for end in ("local", "remote")))
    primary, alternate = (
        [numbers(rows, f"infiniband.cm.req.{path}_{end}lid")[0] for end in ("local", "remote")]
        for path in ("prim", "alt"))
    sources, destinations = numbers(rows, "infiniband.lrh.slid"), numbers(rows, "infiniband.lrh.dlid")
    assert primary == [sources[0], destinations[0]]
    assert alternate == [destinations[-1], sources[-1]]  # the last ACK
    assert len({*primary, *alternate}) == 4


def test_lap_mra_and_apr_name_their_connection(rows_of):
    rows = rows_of("cm/slow-apr", "infiniband.cm.req", "infiniband.cm.rep", "infiniband.cm.rep.localqpn")
    client, server, qpn = (numbers(rows, f"infiniband.cm.{name}")[0]
                           for name in ("req", "rep", "rep.localqpn"))
    (lap, again), (mra,), (apr,) = (bodies(rows, attribute) for attribute in (LAP, MRA, APR))
    assert lap == again and len(lap) == 232
    assert (number(lap, 0, 4), number(lap, 4, 4), number(lap, 12, 3)) == (client, server, qpn)
    assert (number(mra, 0, 4), number(mra, 4, 4), mra[8] >> 6, mra[9] >> 3) == (server, client, 2, 24)
    assert (number(apr, 0, 4), number(apr, 4, 4), apr[9]) == (server, client, 0)


def test_a_datagram_goes_where_the_sidr_rep_says(rows_of):
    rows = rows_of("cm/sidr", "infiniband.bth.destqp", "infiniband.deth.q_key")
    (request,), (reply,) = bodies(rows, SIDR_REQ), bodies(rows, SIDR_REP)
    assert number(request, 8, 8) == number(reply, 12, 8) == 0x0111 << 16 | 7471
    assert (reply[:4], reply[4], reply[96:104]) == (request[:4], 0, b"welcome\0")
    assert numbers(rows, "infiniband.bth.destqp") == [1, 1, number(reply, 8, 3)]
    assert numbers(rows, "infiniband.deth.q_key")[-1] == number(reply, 20, 4) == 0x01234567


@pytest.mark.parametrize("transport", CRCS)
def test_nvme_is_dissected_from_the_first_req_to_the_last_response(rows_of, capture, transport):
    expected = {
        "nvme-rdma.cm.req.qid": [0, 1],
        "nvme-rdma.cm.req.hrqsize": [32, 128],
        "nvme-rdma.cm.req.hsqsize": [31, 127],
        "nvme-rdma.cm.req.cntlid": [0, 1],
        "nvme-rdma.cm.rsp.crqsize": [32, 128],
        "nvme.fabrics.cmd.connect.qid": [0, 1],
        "nvme.fabrics.cmd.connect.sqsize": [31, 127],
        "nvme.fabrics.cmd.connect.kato": [5000, 0],
        "nvme.fabrics.cmd.connect.data.cntrlid": [0xffff],  # tshark does not look at data in a capsule
        "nvme.fabrics.prop_get.ccap.mqes": [127],
        "nvme.fabrics.prop_get_set.cc.shn": [0, 1],
        # Identify, Set Features, Identify, Write and Read.
        "nvme.cmd.opc": [0x06, 0x09, 0x06, 0x01, 0x02],
        "nvme.cmd.slba": [0, 0],
    }
    rows = rows_of("nvme/tour", *expected, "nvme.cqe.status.sc", transport=transport)
    assert {field: numbers(rows, field) for field in expected} == expected
    assert set(numbers(rows, "nvme.cqe.status.sc")) == {0}
    assert all(map(CRCS[transport], frames(capture)))


@pytest.mark.parametrize("transport", CRCS)
def test_a_script_fills_in_the_crcs_unless_they_are_given(rows_of, capture, transport):
    rows_of("scripts/bad-icrc", transport=transport)
    assert list(map(CRCS[transport], frames(capture))) == [False, True, True, True]


def test_open_connections_have_different_source_ports(scenario, capture):
    # Of 1000 random draws among 28,232 ports, about 18 would repeat.
    rdmasim("run", scenario("traffic: [{pattern: connection_storm, to: h0, connections: 1000}]"),
            "--pcap", capture)
    ports = numbers(dissect(capture, "infiniband.cm.req.ip_cm.sport"), "infiniband.cm.req.ip_cm.sport")
    assert len(set(ports)) == 1000
