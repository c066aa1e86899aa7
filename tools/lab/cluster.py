"""A Slurm cluster of one node: Debian's munged, slurmctld and slurmd, in namespaces of their own."""
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from .guest import PATIENCE
from .image import TOOL_PATH

CONFIG = """
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MaxArraySize=4
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
"""

# Slurm resolves even 127.0.0.1 only if another interface has an address.
DAEMONS = """
hostname localhost
ip link set lo up
ip link add near type veth peer name far
ip address add 192.0.2.1/24 dev near
ip link set near up
ip link set far up
munged --foreground --force --socket=munge.socket --key-file="$PWD/munge.key" --pid-file="$PWD/munge.pid" \\
  --seed-file="$PWD/munge.seed" &
until [ -S munge.socket ]; do sleep 0.1; done
slurmctld -D &
slurmd -D &
touch started
wait
"""


class Cluster:
    """It needs root. Its daemons are in a PID namespace, so they and their jobs end with it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._environment = {**os.environ, "PATH": TOOL_PATH, "SLURM_CONF": str(folder / "slurm.conf")}
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder))
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        for name in ("state", "spool"):
            (folder / name).mkdir()
        with (folder / "log").open("w") as log:
            self._daemons = subprocess.Popen(
                ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", DAEMONS],
                cwd=folder, env=self._environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _wait_for(self, what: str, has_come: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not has_come():
            if self._daemons.poll() is not None or time.monotonic() > deadline:
                ending = (self.folder / "log").read_text(errors="replace")[-3000:]
                raise RuntimeError(f"Slurm has stopped or hangs, while waiting for {what}:\n{ending}")
            time.sleep(0.1)

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        """As a user on the cluster's network."""
        return subprocess.run(["nsenter", f"--target={self._daemons.pid}", "--net", "--uts", *command],
                              env=self._environment, capture_output=True, text=True, timeout=PATIENCE)

    def finish_starting(self) -> None:
        self._wait_for("its network", (self.folder / "started").exists)
        self._wait_for("its node", lambda: self.run("sinfo", "--noheader", "--format=%T").stdout == "idle\n")

    def finish_jobs(self) -> None:
        """Sooner than `sbatch --wait`, which polls ever more slowly."""
        def is_empty() -> bool:
            queue = self.run("squeue", "--noheader")
            return queue.returncode == 0 and not queue.stdout
        self._wait_for("its jobs", is_empty)

    def stop(self) -> None:
        self._daemons.kill()
        self._daemons.wait()
