"""Linux's own nvme-rdma host, in the first guest, uses the model's target as a disk."""
import json
import random
import re
import subprocess

import pytest

from cable import PEERS, Cable
from lab.guest import PROJECT

NQN = "nqn.2014-08.org.nvmexpress:uuid:00000000-0000-4000-8000-000000000001"
HOST = "--hostnqn nqn.2014-08.org.example:lab --hostid 00000000-0000-4000-8000-0000000000aa"
# These are the scenario's.
DOWNTIME, RECONNECT_DELAY, KEEP_ALIVE = 5, 2, 5


def stall_of_model_host(settings):
    done = subprocess.run(["build/release/rdmasim", "run", f"{PEERS}/nvme-target.yaml", "--json", *settings],
                          cwd=PROJECT, check=True, capture_output=True)
    return json.loads(done.stdout)["metrics"]["nvme_stall_max_ns"] / 1e9


def time_of(log, words):
    return float(re.search(rf"\[ *([0-9.]+)\] .*{words}", log)[1])


@pytest.mark.parametrize("way", ["frames", "tcp"])
def test_linux_uses_the_target_and_rides_out_its_reboot(guests, way):
    cable = Cable(guests, way)
    linux = cable.real
    settings = ["--set", "network.transport=iwarp", "--set", "fetch=rdmap.READ_REQ"] if way == "tcp" else []
    data = random.Random(1).randbytes(256 << 10)
    (linux.folder / "written").write_bytes(data)
    # The guest loads its programs slowly the first time, and the model waits only for its --timeout.
    linux.must("ip neighbour flush all; nvme version; dd --version; cp /jobs/written /tmp; dmesg --clear")
    model = cable.start_model("nvme-target", "target", "--timeout", "20s", *settings)
    cable.wait_for_model(4420)
    target = f"--transport rdma --traddr {cable.address} --trsvcid 4420 {HOST}"
    try:
        log_page = json.loads(linux.must(f"nvme discover {target} --output-format json"))
        size = linux.must(f"""
            nvme connect {target} --nqn {NQN} --queue-size 16 --reconnect-delay {RECONNECT_DELAY} >&2
            for try in $(seq 100); do ls /dev/nvme*n1 >/tmp/disk 2>&1 && break; sleep 0.1; done
            disk=$(cat /tmp/disk)
            blockdev --getsize64 $disk
            echo the writes begin >/dev/kmsg
            dd if=/tmp/written of=$disk bs=64K oflag=direct conv=fsync
            echo the writes end >/dev/kmsg
            dd if=$disk of=/jobs/read bs=64K count=4 iflag=direct
            nvme smart-log $disk >&2""")
    finally:
        linux.run(f"nvme disconnect --nqn {NQN}")
        log = linux.must("dmesg")
        print(log)
        outcome = model()
    assert outcome.status == 0, outcome.stdout + outcome.stderr

    records = [(each["subnqn"], each["traddr"], each["trsvcid"]) for each in log_page["records"]]
    names = ["nqn.2014-08.org.nvmexpress.discovery", NQN]
    assert records == [(name, cable.address, "4420") for name in names]
    assert int(size) == 64 << 20
    assert (linux.folder / "read").read_bytes() == data
    assert log.count("Successfully reconnected") == 1 and "I/O error" not in log

    # Either host notices the crash at the latest when a Keep Alive times out, and then waits to reconnect.
    stalls = time_of(log, "the writes end") - time_of(log, "the writes begin"), stall_of_model_host(settings)
    print(f"Linux stalled for {stalls[0]:.1f} s, and the model for {stalls[1]:.1f} s")
    assert all(DOWNTIME < stall < 3 * (1.5 * KEEP_ALIVE + RECONNECT_DELAY) for stall in stalls)
    assert 1 / 3 < stalls[0] / stalls[1] < 3
