"""What the page's tables share: their form, the peers' kept times, and the memory's rates."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...peers.tables import read_table
from .runs import Bench, Run, Shape

ROOT = Path(__file__).parents[3]
BENCH = ROOT / "tools/bench"
ARCHS = ("gfx942", "gfx950")
HBM_BYTES_PER_US = {"gfx942": 3.96e6, "gfx950": 6.8e6}  # the best published measurements


def table(heading: Sequence[str], rows: Iterable[Sequence[object]], label: str) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines) + f"\n{label}\n"


def peer_times(bench: Bench, arch: str, *peers: str) -> dict[Shape, float]:
    """The best of these peers at each shape."""
    times: dict[Shape, float] = {}
    for cells in read_table(BENCH / "peers.csv"):
        if cells["arch"] == arch and cells["peer"] in peers:
            us = bench.peer_us(cells)
            times[Shape.of(cells)] = min(us, times.get(Shape.of(cells), us))
    return times


def calibration_rows(arch: str, cus: int, kind: str) -> list[dict[str, str]]:
    """AITER's kernels, each at a shape where its tuner chose it."""
    return [
        cells
        for cells in read_table(ROOT / "tools/calibration/results.csv")
        if (cells["arch"], cells["cus"], cells["type"]) == (arch, str(cus), kind)
    ]


def beside_aim(arch: str, run: Run, part_of_rate: float, more_us: float) -> list[str]:
    """A memory-bound time, which is bold if it misses its aim, and the aim."""
    aim = run.operand_bytes / (part_of_rate * HBM_BYTES_PER_US[arch]) + more_us
    return [f"{run.us:.1f}" if run.us <= aim else f"**{run.us:.1f}**", f"{aim:.1f}"]


AIM_HEADING = [f"{arch} {unit}" for arch in ARCHS for unit in ("µs", "aim")]
