"""A guest, and the commands that run in it. Its only network is the links that it is given."""
import itertools
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .image import Image

PROJECT = Path(__file__).resolve().parents[2]
# Only ends a wait that would never end.
PATIENCE = 180.0


@dataclass(frozen=True)
class Link:
    """One end of a cable: a Unix socket that carries Ethernet frames."""
    path: Path
    listens: bool
    address: str


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str


def escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


class Guest:
    """It sees the project, read-only, as its working folder, and `folder` as /jobs."""

    def __init__(self, image: Image, folder: Path, number: int, links: list[Link]) -> None:
        self.folder = folder
        self.links = links
        self._jobs = itertools.count(1)
        folder.mkdir()
        command = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "max,la57=off", "-m", "512", "-nodefaults",
                   "-display", "none", "-no-reboot", "-kernel", str(image.kernel), "-initrd",
                   str(image.initramfs),
                   "-append", "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests",
                   "-serial", f"file:{folder}/console",
                   "-serial", f"unix:{escaped(folder)}/commands,server=on,wait=off"]
        for tag, path in {"usr": Path("/usr"), "etc": Path("/etc"), "project": PROJECT,
                          "jobs": folder}.items():
            command += ["-virtfs", f"local,path={escaped(path)},mount_tag={tag},security_model=none,"
                                   f"multidevs=remap,readonly={'off' if tag == 'jobs' else 'on'}"]
        for index, link in enumerate(links):
            command += ["-netdev", f"stream,id=link{index},addr.type=unix,addr.path={escaped(link.path)},"
                                   f"server={'on' if link.listens else 'off'}",
                        "-device", f"virtio-net-pci,netdev=link{index},romfile=,"
                                   f"mac=02:00:00:00:{index:02x}:{number:02x}"]
        self._qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        self._commands = socket.socket(socket.AF_UNIX)
        self._wait_for("its sockets", lambda: all(link.path.exists() for link in links))

    def _wait_for(self, what: str, has_come: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not has_come():
            if self._qemu.poll() is not None or time.monotonic() > deadline:
                console = self.folder / "console"
                ending = console.read_text(errors="replace")[-2000:] if console.exists() else ""
                raise RuntimeError(f"the guest has stopped or hangs, while waiting for {what}:\n{ending}")
            time.sleep(0.02)

    def finish_booting(self) -> None:
        self._wait_for("it to boot", (self.folder / "ready").exists)
        self._commands.connect(str(self.folder / "commands"))
        self.must("ip link set lo up")
        for index, link in enumerate(self.links):
            self.must(f"echo 1 >/proc/sys/net/ipv6/conf/eth{index}/disable_ipv6; ip link set eth{index} up;"
                      f"ip address add {link.address}/24 dev eth{index}")

    def use_driver(self, driver: str) -> None:
        """Gives each link one device, such as rxe0 for the first, in place of those that there are."""
        self.must("for device in $(ls /sys/class/infiniband); do rdma link delete $device; done")
        for index in range(len(self.links)):
            self.must(f"rdma link add {driver}{index} type {driver} netdev eth{index}")

    def start(self, script: str) -> Callable[[], Outcome]:
        """Runs a bash script as root, and returns what waits for its end."""
        job = self.folder / str(next(self._jobs))
        job.with_suffix(".sh").write_text(script)
        self._commands.sendall(f"{job.name}\n".encode())

        def finish() -> Outcome:
            self._wait_for(script, job.with_suffix(".status").exists)
            status, stdout, stderr = (job.with_suffix(suffix).read_text(errors="replace")
                                      for suffix in (".status", ".out", ".err"))
            return Outcome(int(status), stdout, stderr)
        return finish

    def run(self, script: str) -> Outcome:
        return self.start(script)()

    def must(self, script: str) -> str:
        outcome = self.run(script)
        if outcome.status != 0:
            raise RuntimeError(f"{script} ended with {outcome.status}:\n{outcome.stdout}{outcome.stderr}")
        return outcome.stdout

    def stop(self) -> None:
        self._commands.close()
        self._qemu.kill()
        self._qemu.wait()
