"""What a scripted host says when a packet is not the one that it awaits."""
import pytest

from program import document, rdmasim

# The step under test is on line 6. The REQ leaves at 2 us, and takes just over 1 us.
SERVER = """
hosts:
  client: {steps: [connect: {to: server, port: 7471, initiator_depth: 4, private_data: hello, expect: any}]}
  server:
    scripted: true
    steps:
      - await_packet: {%s}
"""


@pytest.mark.parametrize("step, phrases", [
    ("packet: cm.REQ, initiator_depth: 8, next: true", ["frame 1", "initiator_depth: expected 8, got 4"]),
    ("packet: cm.REQ, port: 4420, within: 1ms",
     ["within 1 ms", "frame 1", "port: expected 4420 (0x1144), got 7471 (0x1d2f)"]),
    ("packet: cm.REQ, retry_count: {min: 1, max: 6}", ["stuck", "retry_count: expected from 1 to 6, got 7"]),
    ("packet: cm.REQ, private_data: howdy, next: true", ["private_data: expected", "howdy", "got", "hello"]),
    ("packet: cm.REP, next: true", ["packet: expected cm.REP, got cm.REQ"]),
    ("packet: cm.REQ, within: 1us", ["expected cm.REQ within 1 us, but nothing came"]),
    ("packet: cm.REQ, within: {min: 1ms, max: 2ms}", ["frame 1 came too early", "at least 1 ms"]),
    ("packet: cm.REQ, absent: true, within: 1ms", ["expected no such packet, got frame 1"]),
])
def test_a_mismatch_shows_the_field_what_was_expected_and_what_came(scenario, step, phrases):
    path = scenario(SERVER % step)
    failure, = document("run", path, status=1)["failures"]
    assert [phrase for phrase in phrases if phrase not in failure["message"]] == []
    assert failure["line"] == 6
    assert failure["message"] in rdmasim("run", path, status=1).stdout


def test_a_mismatch_with_a_bound_value_shows_that_value(scenario):
    path = scenario("""
        hosts:
          client:
            scripted: true
            steps:
              - send_packet: {packet: cm.REQ, initiator_depth: 4, as: req}
              - await_packet: {packet: cm.REP, responder_resources: "${req.initiator_depth + 1}", next: true}
          server: {steps: [accept: {port: 7471}]}
        """)
    assert "responder_resources: expected 5, got 4" in rdmasim("run", path, status=1).stdout


def test_a_capsule_is_built_from_its_fields(scenario):
    # Opcode 0x18 is Keep Alive, and status 0x0c, a sequence error, is what it earns ahead of a Connect.
    rdmasim("run", scenario("""
        hosts:
          target: {nvme_target: {}}
          host:
            scripted: true
            steps:
              - send_packet: {packet: cm.REQ, port: 4420, hsqsize: 31, hrqsize: 32}
              - await_packet: {packet: cm.REP, crqsize: 32}
              - send_packet: cm.RTU
              - send_packet: {packet: rc.SEND, nvme_opcode: 0x18, command_id: 3}
              - await_packet: {packet: rc.SEND, command_id: 3, nvme_status: 0x0c}
              - send_packet: rc.ACK
        """))


def test_a_foreign_attribute_goes_with_other_header_fields(scenario):
    result = document("run", scenario("""
        hosts:
          server: {steps: [listen: {port: 7471}]}
          client:
            scripted: true
            steps:
              - send_packet: {packet: cm.REQ, transaction_id: 9, attribute_id: 0x30}
              - await_packet: {packet: cm.REP, absent: true, within: 1ms}
        """))
    assert result["events"] == []
