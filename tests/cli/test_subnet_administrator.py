"""Path queries and service records, with tshark as the judge of their layout."""
import pytest

from compiled import execute
from dissect import dissect, frames, infiniband_crcs_hold, nanoseconds, numbers
from program import LIBRARY, document, rdmasim

NETWORK = "network: {transport: ib, subnet_administrator: admin}\n"
METHOD, STATUS, MASK = "infiniband.mad.method", "infiniband.mad.status", "infiniband.sa.componentmask"
TRANSACTION, ATTRIBUTE = "infiniband.mad.transactionid", "infiniband.mad.attributeid"


def of_attribute(rows, attribute):
    return [row for row in rows if numbers([row], ATTRIBUTE) == [attribute]]


def queries(path, *arguments):
    return document("run", path, *arguments)["packet_counts"].get("sa.PATH_GET", 0)


def test_a_path_record_leads_to_the_path_of_the_req(capture):
    rdmasim("run", LIBRARY / "infiniband/path-query.yaml", "--pcap", capture)
    names = ("dgid sgid dlid slid reversible numbpath p_key mtuselector mtu rateselector rate "
             "packetlifetimeselector packetlifetime").split()
    path = [f"infiniband.cm.req.prim_{name}" for name in ("remotegid", "localgid", "remotelid", "locallid")]
    rows = dissect(capture, ATTRIBUTE, METHOD, MASK, TRANSACTION, "infiniband.sa.attributeoffset", *path,
                   *(f"infiniband.pathrecord.{name}" for name in names))
    records, [req] = of_attribute(rows, 0x35), of_attribute(rows, 0x10)
    assert numbers(records, METHOD) == [0x01, 0x81] * 2
    assert len(set(numbers(records, TRANSACTION))) == 1
    # The components that cma_query_ib_route gives: service ID, both GIDs, reversible, number and P_Key.
    assert numbers(records, MASK) == [0x380f] * 4
    assert numbers(records, "infiniband.sa.attributeoffset") == [0, 64 // 8] * 2
    asked, given = ([row[f"infiniband.pathrecord.{name}"] for name in names] for row in records[2:])
    assert asked[:2] == given[:2] == [req[field] for field in path[:2]]
    assert [int(value, 0) for value in asked[2:]] == [0, 0, 1, 1, 0xffff, 0, 0, 0, 0, 0, 0]
    lids = [int(req[field], 0) for field in path[2:]]
    # Selector 2 is "exactly", MTU code 5 is 4096 bytes, and rate code 16 is 100 Gb/s.
    assert [int(value, 0) for value in given[2:]] == [*lids, 1, 0, 0xffff, 2, 5, 2, 16, 2, 18]
    assert all(map(infiniband_crcs_hold, frames(capture)))


def test_a_service_record_has_its_fields_where_tshark_looks(capture):
    rdmasim("run", LIBRARY / "infiniband/service-records.yaml", "--pcap", capture)
    fields = [f"infiniband.linkrecord.service{name}" for name in ("id", "p_key", "lease", "gid", "name")]
    server = "infiniband.cm.req.prim_remotegid"
    rows = dissect(capture, ATTRIBUTE, METHOD, STATUS, server, *fields)
    records = of_attribute(rows, 0x31)
    assert numbers(records, METHOD)[::2] == [0x02, 0x01, 0x01, 0x02, 0x02, 0x01]
    assert numbers(records, STATUS)[1::2] == [0, 0, 0x300, 0, 0, 0]
    for row in records[0], records[3]:
        assert [int(row[field], 0) for field in fields[:3]] == [0x2000, 0xffff, 0xffffffff]
        assert row[fields[3]] == of_attribute(rows, 0x10)[0][server]
        assert bytes.fromhex(row[fields[4]]) == b"storage".ljust(64, b"\0")


@pytest.mark.parametrize("timeout, tries, wait_ms", [("2s", 11, 200), ("59ms", 11, 5), ("3ms", 4, 1)])
def test_linux_divides_its_timeout_among_its_retries(scenario, capture, timeout, tries, wait_ms):
    rdmasim("run", scenario(NETWORK + f"""
hosts:
  client: {{steps: [connect: {{to: admin, port: 1, resolve_timeout: {timeout}, expect: ROUTE_ERROR}}]}}
  admin: {{}}
faults: [drop: {{packet: sa.PATH_GET}}]"""), "--pcap", capture)
    times = [nanoseconds(row) for row in dissect(capture, "frame.time_epoch")]
    assert [time - times[0] for time in times] == [n * wait_ms * 10**6 for n in range(tries)]


def test_destroying_the_id_ends_its_query(scenario):
    assert queries(scenario(NETWORK + """
hosts:
  client: {steps: [connect: {to: admin, port: 1, abort_after: 300ms, expect: ECANCELED}]}
  admin: {}
faults: [drop: {packet: sa.PATH_GET}]""")) == 2


@pytest.mark.parametrize("host, peers, pause, expected", [
    ("stack: linux", 18, "61s", 18),
    ("cm: {path_cache: false}", 2, "1s", 4),
    ("stack: illumos", 18, "1s", 18 + 2),  # its cache has 16 entries
    ("stack: illumos", 2, "61s", 4),
])
def test_the_path_cache_saves_queries(scenario, host, peers, pause, expected):
    calls = ", ".join(f"connect: {{to: h{n}, port: 1, expect: REJECTED}}" for n in range(2, peers + 2))
    assert queries(scenario(f"""
network: {{transport: ib, subnet_administrator: h1, topology: {{star: {{hosts: 20}}}}}}
hosts:
  h0: {{{host}, steps: [repeat: {{times: 2, steps: [{calls}, sleep: {pause}]}}]}}""")) == expected


@pytest.mark.parametrize("administrator", ["client", "server"])
@pytest.mark.parametrize("port", [1, 2])
def test_either_of_two_hosts_can_be_the_administrator(scenario, administrator, port):
    assert queries(scenario(f"""
network: {{transport: ib, subnet_administrator: {administrator}}}
hosts:
  client: {{steps: [connect: {{to: {{host: server, adapter_port: {port}}}, port: 1}}]}}
  server: {{steps: [accept: {{port: 1}}]}}""")) == 1


def test_a_query_must_single_out_one_record(scenario):
    rdmasim("run", scenario(NETWORK + """
hosts:
  first: {steps: [register_service: {service_id: 7, name: old}, register_service: {service_id: 7, name: a}]}
  second: {steps: [register_service: {service_id: 7, name: a, data: two}]}
  admin:
    steps:
      - sleep: 1ms
      - find_service: {service_id: 7, expect: TOO_MANY_RECORDS}
      - find_service: {name: a, expect: TOO_MANY_RECORDS}
      - find_service: {name: old, expect: NO_RECORDS}
      - find_service: {service_id: 8, name: a, expect: NO_RECORDS}
      - find_service: {name: a, host: second, data: two}"""))


def test_other_data_fails_the_step(scenario):
    path = scenario(NETWORK + """
hosts:
  admin: {steps: [register_service: {service_id: 7, data: one}, find_service: {service_id: 7, data: two}]}""")
    output = rdmasim("run", path, status=1).stdout
    assert "expected the data" in output and "one" in output


def test_a_divided_storm_is_the_same_on_two_threads(scenario):
    path = scenario("""
        network: {transport: ib, subnet_administrator: h1, topology: {fat_tree: {k: 8}}}
        traffic: [{pattern: connection_storm, to: h0, connections: 200}]""")
    one, two = (document("run", path, "-j", threads) for threads in "12")
    assert one["digest"] == two["digest"] and one["packet_counts"]["sa.PATH_RESP"] == 200


def test_a_program_resolves_its_route_through_it():
    result = execute("rping -s -C 3", "rping -c -a h0 -C 3 -V -v", "--set", "network.transport=ib",
                     "--set", "network.subnet_administrator=h0")
    assert "rdma-ping-2" in result["programs"][-1]["stdout"]
    assert result["packet_counts"]["sa.PATH_GET"] == result["packet_counts"]["sa.PATH_RESP"] == 1


def test_show_and_check_read_the_packets(capture):
    rdmasim("run", LIBRARY / "infiniband/service-records.yaml", "--pcap", capture)
    shown = rdmasim("show", capture, "--packet", "sa").stdout
    assert 'sa.SERVICE_SET service_id=0x2000 service_name="storage"' in shown
    assert "sa.SERVICE_RESP mad_status=0x300 (NO_RECORDS)" in shown and "cm.REQ" not in shown
    assert document("check", capture)["violations"] == []


@pytest.mark.parametrize("text, message", [
    ("network: {subnet_administrator: h0}", "only 'transport: ib' has a subnet administrator"),
    ("network: {transport: ib, subnet_administrator: admn}\nhosts: {admin: }", "did you mean 'admin'"),
    ("network: {transport: ib}\nhosts: {a: {steps: [register_service: 1]}}", "'subnet_administrator'"),
    (NETWORK + "hosts: {admin: {steps: [find_service: {data: x}]}}", "needs 'service_id' or 'name'"),
    (NETWORK + "hosts: {admin: {steps: [find_service: {name: %s}]}}" % ("x" * 64), "room for 63"),
    ("hosts: {a: {scripted: true, steps: [send_packet: sa.PATH_GET]}}", "needs 'transport: ib'"),
])
def test_bad_input_is_explained(scenario, text, message):
    assert message in rdmasim("run", scenario(text), status=2).stderr
