"""Library scenarios give the same outcome on a real driver as in the simulator."""
import json
import subprocess

import pytest

from lab.guest import PROJECT

# Each with the departures that the report must name.
ON_RXE = {
    **dict.fromkeys([
        "cm/disconnect-flushes", "cm/no-listener", "cm/parallel-branches", "cm/port-range", "cm/private-data",
        "cm/reject", "cm/sidr", "drivers/attribute-checks", "events/solicited", "events/srq-limit",
        "fabric/explicit-topology", "fabric/link-mtu", "infiniband/credits", "infiniband/grh", "peers/rping",
        "quirks/cm.rep-not-clamped-fixed", "quirks/cqe.reads-length-on-error-fixed",
        "quirks/rc.fewer-read-slots-fixed", "rc/atomics", "rc/coalesced-acks", "rc/fence", "rc/immediates",
        "rc/read-depth", "rc/rnr-recovery", "rc/rnr-retries-exhausted", "rc/segmentation-and-padding",
        "rc/zero-length", "unreliable/ud-qkey", "verbs/address-handle", "verbs/destroy-under-traffic",
        "verbs/event-of-one-qp", "verbs/loopback", "verbs/shared-cq", "verbs/unacknowledged-event"], ""),
    "completions/bad-receive-lkey": "receive-errors",
    "completions/bad-send-lkey": "local-errors-flush",
    "completions/flush-order": "no-qp-events",
    "completions/receive-too-small": "receive-errors",
    "events/cq-overrun": "no-qp-events survives-overrun",
    "events/first-packet-in-rtr": "no-qp-events",
    "events/misaligned-atomic": "no-qp-events refuses-misaligned-atomic",
    "events/out-of-bounds": "no-qp-events",
    "rc/protection-domains": "no-qp-events",
    "verbs/local-invalidate": "no-qp-events",
    "verbs/window": "no-qp-events silent-invalidation",
    "verbs/window-bind-error": "local-errors-flush",
}
ON_SIW = {
    **dict.fromkeys([
        "cm/parallel-branches", "cm/reject", "iwarp/delayed-ack", "iwarp/pair", "iwarp/reject",
        "quirks/ddp.checks-empty-stag-fixed", "quirks/ddp.one-msn-counter-fixed",
        "quirks/rdmap.little-endian-read-fixed", "rc/segmentation-and-padding"], ""),
    "completions/bad-receive-lkey": "qp-events statuses",
    "completions/receive-too-small": "qp-events",
    "events/solicited": "no-solicited-events",
    "iwarp/bad-stag": "qp-events",
    "iwarp/no-listener": "connect-fails",
    "iwarp/read-depths": "queried-depths raises-ird",
    "peers/rping": "stale-state",
    "verbs/event-of-one-qp": "stale-state",
    "verbs/loopback": "stale-state",
    "verbs/unacknowledged-event": "qp-events",
}
ACROSS = {"rxe": ["cm/private-data", "cm/reject", "rc/atomics", "rc/immediates", "completions/flush-order",
                  "peers/rping"],
          "siw": ["iwarp/reject", "iwarp/read-depths", "peers/rping"]}


def path_of(name):
    return f"scenarios/library/{name}.yaml"


def report_of(outcome):
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    return json.loads(outcome.stdout)


@pytest.mark.parametrize("driver, name, departures", [
    *(("rxe", *case) for case in ON_RXE.items()), *(("siw", *case) for case in ON_SIW.items())])
def test_in_one_guest(guests, driver, name, departures):
    guest = guests.using(driver).second
    report = report_of(guest.run(f"rdmasim replay {path_of(name)} --device {driver}0 --timeout 3s --json"))
    assert any(queue["real"] for queue in report["queues"])
    named = {departure for queue in report["queues"] for departure in queue["departures"]}
    assert named == {f"{driver}.{departure}" for departure in departures.split()}


def test_the_kernel_refuses_to_destroy_what_is_in_use(either):
    # A replay would find no completions to compare, so the steps' own expectations are the judge.
    command = f"rdmasim run {path_of('verbs/teardown')} --backend verbs --device {either.driver}0 --json"
    assert report_of(either.second.run(command))["verdict"] == "pass"


@pytest.mark.parametrize("driver, name", [(driver, name) for driver in ACROSS for name in ACROSS[driver]])
def test_across_two_guests(guests, driver, name):
    lab = guests.using(driver)
    command = f"RDMASIM_SECRET=known-to-both-guests rdmasim replay {path_of(name)} --device {driver}0 --json"
    server = lab.first.start(f"{command} --host server --listen 192.0.2.1:18000")
    client = lab.second.start(f"{command} --host client --join 192.0.2.1:18000")
    for host, outcome in {"client": client(), "server": server()}.items():
        assert {queue["queue"].split(":")[0] for queue in report_of(outcome)["queues"]} == {host}


def test_only_the_printed_secret_lets_a_host_join(rxe):
    command = f"rdmasim replay {path_of('rc/atomics')} --device rxe0 --json"
    server = rxe.first.start(f"{command} --host server --listen 192.0.2.1:18001 2>/tmp/listener")
    secret = rxe.first.must("until grep -so 'RDMASIM_SECRET=.*' /tmp/listener; do sleep 0.1; done").strip()
    join = f"{command} --host client --join 192.0.2.1:18001"
    assert rxe.second.run(join).status == 2
    stranger = rxe.second.run(f"RDMASIM_SECRET=not-the-right-secret {join}")
    assert (stranger.status, "does not know this secret" in stranger.stderr) == (3, True)
    report_of(rxe.second.run(f"{secret} {join}"))
    report_of(server())


def test_a_difference_that_no_departure_explains_is_shown(rxe):
    # rxe takes more inline data than it was asked to.
    outcome = rxe.second.run(f"rdmasim replay {path_of('rc/inline')} --device rxe0 --timeout 1s")
    assert outcome.status == 1
    assert "First difference: client: failed steps, item 1" in outcome.stdout
    assert "expected ENOMEM, but the device has made the QP larger" in outcome.stdout


def test_a_folder_is_replayed_in_one_command(rxe):
    names = ["rc/atomics", "cm/private-data", "completions/flush-order", "cm/lost-rtu",
             "infiniband/second-port"]
    rxe.second.must(f"mkdir /jobs/suite && cp {' '.join(map(path_of, names))} /jobs/suite")
    there = rxe.second.must("rdmasim replay /jobs/suite --device rxe0 --timeout 3s --save /jobs/suite.json")
    assert "rxe0 has only one" in there
    assert there.endswith("SAME on rxe0: 2 same, 1 known, 2 skipped\n")
    here = subprocess.run([PROJECT / "build/release/rdmasim", "replay", rxe.second.folder / "suite.json"],
                          capture_output=True, text=True, check=True)
    assert here.stdout == there


def test_a_saved_replay_is_compared_where_there_is_no_device(rxe):
    there = rxe.second.must(f"rdmasim replay {path_of('rc/atomics')} --device rxe0 --save /jobs/saved.json")
    here = subprocess.run([PROJECT / "build/release/rdmasim", "replay", rxe.second.folder / "saved.json"],
                          capture_output=True, text=True, check=True)
    assert here.stdout == there
