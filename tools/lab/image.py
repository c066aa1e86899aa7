"""Makes the guests' kernel and initramfs from Debian's packages. Nothing is installed on the host."""
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

KERNEL_PACKAGE = "linux-image-6.12-amd64"
# In the order in which a guest loads them. The first four are what it needs to reach the host's files.
MODULES = ["virtio_pci", "9pnet_virtio", "9p", "virtio_net", "crc32_generic", "crc32c_generic", "rdma_ucm",
           "rdma_rxe", "siw", "nvmet_rdma", "nvme_rdma", "null_blk"]
TOOL_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"


@dataclass(frozen=True)
class Image:
    kernel: Path
    initramfs: Path


def call(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env={**os.environ, "PATH": TOOL_PATH}, text=True,
                          capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def dependencies(package: str, pattern: str) -> list[str]:
    return re.findall(rf"Depends: ({pattern}\S*)", call("apt-cache", "depends", package))


def unpack(work: Path, packages: list[str]) -> None:
    call("apt-get", "download", *packages, cwd=work)
    for archive in work.glob("*.deb"):
        call("dpkg-deb", "--extract", archive, work / "root")
        archive.unlink()


def compile_siw(work: Path, release: str, version: str) -> None:
    """Debian's kernels leave siw out, so it is built, unchanged, from the source of the same version."""
    headers = f"linux-headers-{release}"
    source = "linux-source-" + ".".join(release.split(".")[:2])
    wanted = [headers, source, *dependencies(headers, "linux-(?:headers|kbuild)-")]
    unpack(work, [f"{package}={version}" for package in wanted])
    sources = work / "root/usr/src"
    folder = f"{source}/drivers/infiniband/sw/siw"
    call("tar", "--extract", "--file", sources / f"{source}.tar.xz", folder, cwd=work)
    makefile = sources / headers / "Makefile"
    makefile.write_text(makefile.read_text().replace(" /usr/src/", f" {sources}/"))
    call("make", f"--jobs={os.cpu_count()}", "--directory", sources / headers, f"M={work / folder}",
         "CONFIG_RDMA_SIW=m", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
    call("strip", "--strip-debug", "-o", work / f"root/lib/modules/{release}/siw.ko",
         work / folder / "siw.ko")


def collect_kernel(target: Path) -> None:
    """Leaves vmlinuz, and the modules under names that sort in the order of loading."""
    with tempfile.TemporaryDirectory(dir=target.parent) as name:
        work = Path(name)
        package, = dependencies(KERNEL_PACKAGE, "linux-image-")
        release = package.removeprefix("linux-image-")
        version = re.findall(r"Candidate: (\S+)", call("apt-cache", "policy", package))[0]
        unpack(work, [package])
        compile_siw(work, release, version)
        call("depmod", "--basedir", work / "root", release)
        plan = call("modprobe", "--config", "/dev/null", "--dirname", work / "root", "--set-version", release,
                    "--show-depends", "--all", *MODULES)
        modules = work / "kept/modules"
        modules.mkdir(parents=True)
        for number, path in enumerate(dict.fromkeys(re.findall(r"^insmod (.*\.ko\S*)", plan, re.M))):
            shutil.copy(path, modules / f"{number:03}-{Path(path).name}")
        for packed in modules.glob("*.xz"):
            call("unxz", packed)
        shutil.copy(work / f"root/boot/vmlinuz-{release}", work / "kept/vmlinuz")
        (work / "kept").rename(target)


def prepare(cache: Path) -> Image:
    """The kernel is fetched once for each list of modules, about 280 MB. Remove the cache for a newer one."""
    cache.mkdir(parents=True, exist_ok=True)
    kernel = cache / "kernel"
    listing = kernel / "listing"
    if not listing.exists() or listing.read_text().split() != MODULES:
        shutil.rmtree(kernel, ignore_errors=True)
        collect_kernel(kernel)
        listing.write_text("\n".join(MODULES))
    initramfs = cache / "initramfs"
    with tempfile.TemporaryDirectory() as name, initramfs.open("wb") as archive:
        root = Path(name)
        shutil.copytree(kernel / "modules", root / "modules")
        shutil.copy("/bin/busybox", root)
        shutil.copy(Path(__file__).with_name("init.sh"), root / "init")
        (root / "init").chmod(0o755)
        files = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        subprocess.run(["cpio", "--quiet", "--create", "--format=newc", "--owner=0:0"], input=files.encode(),
                       stdout=archive, cwd=root, check=True)
    return Image(kernel / "vmlinuz", initramfs)
