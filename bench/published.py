"""Figures that others have measured with perftest and published. docs/validation.md says where."""
from dataclasses import dataclass, field

MIB_PER_SECOND = 8 * 2 ** 20 / 1e9


@dataclass(frozen=True)
class Sweep:
    """Microseconds or Gb/s by size. Of the sizes in `fitted`, the profile's parameters were worked out."""
    test: str
    values: dict[int, float]
    fitted: tuple[int, ...] = ()


@dataclass(frozen=True)
class Setup:
    name: str
    profile: str
    settings: list[str]
    sweeps: list[Sweep] = field(default_factory=list)


def by_size(figures: str, unit: float = 1) -> dict[int, float]:
    """Sizes double from 2 bytes."""
    return {2 << i: float(figure) * unit for i, figure in enumerate(figures.split())}


A = Setup("A", "connectx3", ["network.rate=QDR", "network.delay=100ns", "network.path_mtu=2048"], [
    Sweep("write_lat", by_size("""0.98 0.98 0.99 0.99 1.04 1.09 1.22 1.84 2.04 2.42 3.18 3.74 4.82 7.08 11.33
        19.97 36.95 71.00 139.16 275.40"""), (2, 128, 256)),
    Sweep("send_lat", by_size("""1.07 1.07 1.09 1.09 1.10 1.16 1.27 1.86 2.05 2.43 3.20 3.77 4.83 6.92 11.63
        20.08 37.07 71.18 139.23 275.47"""), (2,)),
    Sweep("read_lat", by_size("""1.99 1.99 1.99 1.99 2.00 2.02 2.05 2.13 2.32 2.70 3.45 4.02 5.08 7.19 11.53
        20.00 36.96 70.97 139.01 275.04"""), (2, 256, 2048)),
    Sweep("atomic_lat", {8: 2.34}, (8,)),
    Sweep("write_bw", by_size("""9.78 28.80 56.72 113.02 237.88 315.43 892.47 1292.44 2541.76 3441.93 3556.86
        3611.74 3639.12 3652.53 3660.23 3636.20 3665.36 3665.95 3666.02 3666.12""", MIB_PER_SECOND),
          (2, 1024, 2048, 1 << 20)),
    Sweep("send_bw", by_size("""9.90 19.81 39.67 78.89 164.01 327.86 630.08 1229.07 2299.11 3039.98 3352.00
        3498.37 3576.18 3621.04 3641.73 3653.23 3658.80 3660.84 3661.52 3662.15""", MIB_PER_SECOND),
          (2, 1024, 2048)),
    Sweep("read_bw", by_size("""8.68 17.29 34.73 69.08 142.64 285.54 554.60 1135.64 2166.73 2784.15 3278.80
        3530.29 3661.51 3661.76 3657.64 3659.01 3663.66 3664.73 3665.53 3666.65""", MIB_PER_SECOND),
          (1024, 2048, 4096, 8192)),
])

C = Setup("C", "connectx3", ["network.rate=FDR", "network.delay=100ns", "network.path_mtu=2048"], [
    Sweep("read_bw", by_size("""9.68 21.28 39.92 82.41 155.34 295.41 717.20 1429.41 2222.30 3628.16 4484.11
        4771.90 4884.95 5084.28 5056.41 5123.23 5120.12 5102.63 5125.83 5126.95""", MIB_PER_SECOND),
          (1 << 20,)),
])

# In a virtual machine, over an unknown path: the delay is what makes up the latency of 4 bytes.
E = Setup("E", "connectx5", ["network.delay=1210ns", "defaults.timing.inline_threshold=0"], [
    Sweep("send_lat", by_size("""2.66 2.54 2.56 2.55 2.56 2.61 2.65 2.69 2.73 2.93 3.15 3.66 4.37 5.88 8.07
        11.10 20.61 32.23 59.42 101.32"""), (4,)),
    Sweep("send_bw", by_size("""9.73 19.97 39.87 80.02 160.07 320.09 638.23 1264.57 2523.15 4925.47 7822.09
        7903.68 10886.39 11376.72 11446.87 11469.23 11493.20 11505.68 11489.83 11480.01""", MIB_PER_SECOND),
          (4, 1 << 18)),
])

# This and the last have their own hosts' posting times.
G = Setup("G", "connectx5", ["network.transport=roce", "network.delay=100ns", "network.path_mtu=1024",
                             "defaults.timing.posting=145ns"], [
    Sweep("write_bw", by_size("""0.11 0.22 0.45 0.90 1.80 3.59 7.18 14.98 29.73 58.81 91.47 92.06 92.31 92.46
        92.35 92.38 92.41 92.44 92.42 92.40"""), (2,)),
])

CONNECTX4 = Setup("I", "connectx5", ["network.delay=3ns"], [
    Sweep("send_lat", {32: 0.83, 1024: 1.61, 4096: 2.28, 32768: 4.57}, (32, 1024)),
])

L = Setup("L", "connectx6", ["network.rate=HDR", "network.delay=2us", "defaults.timing.posting=351ns"], [
    Sweep("write_bw", by_size("""0.045526 0.091284 0.18 0.36 0.73 1.46 2.90 5.80 11.56 23.07 45.54 89.61
        147.61 168.13 186.48 190.24 192.64 193.66 195.52 196.29"""), (2,)),
    Sweep("read_bw", by_size("""0.045291 0.090863 0.18 0.36 0.73 1.45 2.88 5.74 11.23 22.47 44.12 76.33
        116.65 154.71 184.51 185.13 193.47 190.46 190.97 193.95""")),
])

SETUPS = [A, C, E, G, CONNECTX4, L]
