"""Reads the Linux captures, and writes captures in every form that users have."""
import struct
from dataclasses import dataclass, replace

from program import ROOT

FOLDER = ROOT / "tests/captures"
CAPTURES = sorted(FOLDER.glob("*.pcap"))
ETHERNET = 1


@dataclass(frozen=True)
class Frame:
    nanoseconds: int
    data: bytes
    length: int = 0  # on the wire, if it was cut

    @property
    def is_ip(self):
        return self.data[12:14] == b"\x08\x00"

    @property
    def is_tcp(self):
        return self.is_ip and self.data[23] == 6

    def holding(self, data):
        return replace(self, data=data)

    def cut_to(self, size):
        return replace(self, data=self.data[:size], length=len(self.data))


def read(path):
    """Of a little-endian pcap or pcapng file. Comments and the rest are lost."""
    data, frames = path.read_bytes(), []
    is_pcapng = data.startswith(b"\x0a\x0d\x0d\x0a")
    at = 0 if is_pcapng else 24
    while at < len(data):
        if is_pcapng:
            kind, length = struct.unpack_from("<II", data, at)
            if kind == 6:
                high, low, size = struct.unpack_from("<III", data, at + 12)
                frames.append(Frame(high << 32 | low, data[at + 28:at + 28 + size]))
        else:
            seconds, microseconds, size = struct.unpack_from("<III", data, at)
            frames.append(Frame(seconds * 10**9 + microseconds * 1000, data[at + 16:at + 16 + size]))
            length = 16 + size
        at += length
    return frames


def linux(name):
    return read(FOLDER / f"{name}.pcap")


def pcap(frames, link=ETHERNET, order="<", tick=1):
    magic = 0xa1b23c4d if tick == 1 else 0xa1b2c3d4
    parts = [struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, 262144, link)]
    for frame in frames:
        seconds, rest = divmod(frame.nanoseconds, 10**9)
        sizes = len(frame.data), frame.length or len(frame.data)
        parts += [struct.pack(order + "IIII", seconds, rest // tick, *sizes), frame.data]
    return b"".join(parts)


def padded(data):
    return data + bytes(-len(data) % 4)


def block(kind, body, order="<"):
    length = struct.pack(order + "I", len(padded(body)) + 12)
    return struct.pack(order + "I", kind) + length + padded(body) + length


def pcapng(frames, links=(ETHERNET,), order="<", comment=b""):
    """The frames go to the interfaces in turn."""
    parts = [block(0x0a0d0d0a, struct.pack(order + "IHHq", 0x1a2b3c4d, 1, 0, -1), order)]
    in_nanoseconds = struct.pack(order + "HH", 9, 1) + padded(b"\x09")
    parts += [block(1, struct.pack(order + "HHI", link, 0, 0) + in_nanoseconds, order) for link in links]
    options = struct.pack(order + "HH", 1, len(comment)) + padded(comment) if comment else b""
    for number, frame in enumerate(frames):
        header = struct.pack(order + "IIIII", number % len(links), *divmod(frame.nanoseconds, 2**32),
                             len(frame.data), len(frame.data))
        parts.append(block(6, header + padded(frame.data) + options, order))
    return b"".join(parts)


def tagged(data, *types):
    return data[:12] + b"".join(struct.pack(">HH", kind, 7) for kind in types) + data[12:]


def cooked(data):
    return struct.pack(">HHH", 0, 1, 6) + data[6:12] + bytes(2) + data[12:]


def cooked2(data):
    return data[12:14] + struct.pack(">HIHBB", 0, 2, 1, 0, 6) + data[6:12] + bytes(2) + data[14:]


def in_gre(header, data):
    ip = struct.pack(">BBHIBBH", 0x45, 0, 20 + len(header + data), 0, 64, 47, 0) + bytes(range(1, 9))
    return bytes(12) + b"\x08\x00" + ip + header + data


def erspan(data, version):
    return in_gre({1: struct.pack(">HH", 0, 0x88be),
                   2: struct.pack(">HHIQ", 0x1000, 0x88be, 1, 1 << 60),
                   3: struct.pack(">HHIQI", 0x1000, 0x22eb, 1, 2 << 60, 0)}[version], data)


def erf_ethernet(frame):
    seconds, rest = divmod(frame.nanoseconds, 10**9)
    time = struct.pack("<II", -(-rest * 2**32 // 10**9), seconds)
    return time + struct.pack(">BBHHHH", 2, 4, 18 + len(frame.data), 0, len(frame.data), 0) + frame.data
