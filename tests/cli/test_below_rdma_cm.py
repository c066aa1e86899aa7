"""Raw service IDs, private data on DREQ and DREP, and the recycling of QPs."""
import pytest

from dissect import dissect, numbers
from program import LIBRARY, document, rdmasim

CONNECTED = """
hosts:
  client: {steps: [connect: {to: server, port: 1, name: own}, %s]}
  server: {%s steps: [accept: {port: 1}, %s]}
"""


def private_data(rows, field):
    return [bytes.fromhex(row[field]) for row in rows if row[field]]


def test_a_raw_req_has_no_ip_cm_header(capture):
    rdmasim("run", LIBRARY / "cm/service-id.yaml", "--pcap", capture)
    rows = dissect(capture, "infiniband.cm.req.serviceid", "infiniband.cm.req.private")
    assert numbers(rows, "infiniband.cm.req.serviceid")[0] == 0x1000000000000404
    assert private_data(rows, "infiniband.cm.req.private")[0] == (b"0123456789" * 10)[:92]


def test_a_script_puts_its_data_at_the_start_of_a_raw_req(scenario):
    rdmasim("run", scenario("""
        hosts:
          client:
            scripted: true
            steps:
              - send_packet: {packet: cm.REQ, service_id: 5, private_data: hello}
              - await_packet: cm.REJ
          server: {steps: [reject: {service_id: 5, expect: {private_data: hello}}]}"""))


def test_a_dreq_and_a_drep_can_be_filled(scenario, capture):
    dreq, drep = "q" * 220, "p" * 224
    rdmasim("run", scenario(CONNECTED % (
        f"disconnect: {{private_data: {drep}, expect: EINVAL}}, "
        f"disconnect: {{private_data: {dreq}, expect: {{private_data: {drep}}}}}", "auto_disconnect: false,",
        f"wait: {{event: DISCONNECTED, private_data: {dreq}}}, disconnect: {{private_data: {drep}}}")),
        "--pcap", capture)
    fields = ["infiniband.cm.dreq.private", "infiniband.cm.drsp.private"]
    rows = dissect(capture, *fields)
    assert [private_data(rows, field) for field in fields] == [[dreq.encode()], [drep.encode()]]


def test_data_for_a_drep_that_has_left_fails_the_step(scenario):
    path = scenario(CONNECTED % ("disconnect", "", "sleep: 1ms, disconnect: {private_data: late}"))
    assert "'auto_disconnect: false'" in rdmasim("run", path, status=1).stdout


@pytest.mark.parametrize("name, kept", [
    ("cm/service-id", ["service_id: 0x1000000000000404", '"0123456789', "service_id: 0x2000", '"who"']),
    ("cm/parting-data", ['"bye"', '"farewell"', "auto_disconnect: false"]),
])
def test_import_keeps_them(capture, tmp_path, name, kept):
    rdmasim("run", LIBRARY / f"{name}.yaml", "--pcap", capture)
    imported = tmp_path / "imported.yaml"
    rdmasim("import", capture, "--output", imported)
    assert [text for text in kept if text not in imported.read_text()] == []
    rdmasim("run", imported)


# Linux waits only for the last time-wait. illumos waits for each: the peer's ack delay and a round trip.
@pytest.mark.parametrize("stack, ms", [("linux", 512), ("illumos", 100 * 0.004096 * (2**15 + 2 * 2**16))])
def test_one_qp_serves_a_hundred_connections(scenario, stack, ms):
    result = document("run", scenario(f"""
        hosts:
          client:
            stack: {stack}
            steps:
              - qp: {{name: own}}
              - repeat:
                  times: 100
                  steps: [connect: {{to: server, port: 1, qp: own}}, send, poll, disconnect]
          server:
            steps: [repeat: {{times: 100, steps: [accept: {{port: 1, recv: {{size: 4KiB}}}}, poll]}}]"""))
    assert result["metrics"]["connections"] == 100
    assert result["metrics"]["sim_time_ns"] / 10**6 == pytest.approx(ms, abs=5)


def test_illumos_does_not_recycle_a_connected_qp(scenario):
    path = scenario(CONNECTED % ("connect: {to: server, port: 1, qp: own, expect: EINVAL}", "", "sleep: 1ms"))
    rdmasim("run", path, "--set", "hosts.client.stack=illumos")


STEPS_BELOW_RDMA_CM = [
    ("connect: {to: server, service_id: 5}", "raw service IDs"),
    ("listen: {service_id: 5}", "raw service IDs"),
    ("reject: {service_id: 5}", "raw service IDs"),
    ("disconnect: {private_data: bye}", "private data on a disconnection"),
    ("connect: {to: server, port: 1, qp: own}", "recycling of a QP"),
]


@pytest.mark.parametrize("step, lack", STEPS_BELOW_RDMA_CM)
@pytest.mark.parametrize("flags, who", [(["--set", "network.transport=iwarp"], "iWARP"),
                                        (["--backend", "verbs", "--device", "none"], "librdmacm")])
def test_what_lacks_them_says_so(scenario, step, lack, flags, who):
    path = scenario(CONNECTED % (step, "", "sleep: 1ms"))
    assert f"{who} has no {lack}" in rdmasim("run", path, *flags, status=2).stderr


@pytest.mark.parametrize("step, message", [
    ("connect: {to: server}", "needs 'port' or 'service_id'"),
    ("accept: {port: 1, service_id: 1}", "not both"),
    ("listen: {service_id: 5, last_port: 9}", "'last_port' needs 'port'"),
    ("listen: {port: 5, last_service_id: 9}", "'last_service_id' needs 'service_id'"),
    ("listen: {service_id: 5, last_service_id: 4}", "is below"),
    (f"connect: {{to: server, service_id: 5, private_data: {'x' * 93}}}", "room for 92"),
    (f"sidr_query: {{to: server, service_id: 5, private_data: {'x' * 217}}}", "room for 216"),
    (f"disconnect: {{private_data: {'x' * 225}}}", "room for 224"),
    ("connect: {to: server, port: 1, qp: owm}", "did you mean 'own'"),
    ("connect: {to: server, port: 1, qp: own, sq_depth: 4}", "'sq_depth' is for a new QP"),
])
def test_bad_input_is_explained(scenario, step, message):
    assert message in rdmasim("run", scenario(CONNECTED % (step, "", "sleep: 1ms")), status=2).stderr
