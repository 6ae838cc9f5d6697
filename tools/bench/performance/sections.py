"""The tables of the performance page. Each function fills the region that has its name."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean

from ...peers.tables import read_table
from .plot import plot
from .runs import Bench, BenchError, Case, Shape, gemm, read_shapes

ROOT = Path(__file__).parents[3]
BENCH = ROOT / "tools/bench"
CALIBRATION = ROOT / "tools/calibration/results.csv"
ARCHS = ("gfx942", "gfx950")
HBM_BYTES_PER_US = {"gfx942": 3.96e6, "gfx950": 6.8e6}  # the best published measurements
LARGE_M, DECODE_M = 4096, 64


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def peer_times(bench: Bench, arch: str, *peers: str) -> dict[Shape, float]:
    """The best of these peers at each shape."""
    times: dict[Shape, float] = {}
    for cells in read_table(BENCH / "peers.csv"):
        if cells["arch"] == arch and cells["peer"] in peers:
            us = bench.peer_us(cells)
            times[Shape.of(cells)] = min(us, times.get(Shape.of(cells), us))
    return times


def over_triton(bench: Bench, arch: str) -> dict[Shape, float]:
    shapes = read_shapes(BENCH / "shapes.csv")
    runs = bench.run_all(Case(arch, shape) for shape in shapes)
    triton = peer_times(bench, arch, "triton")
    if missing := [str(shape) for shape in shapes if shape not in triton]:
        raise BenchError(f"peers.csv lacks Triton on {arch} at {missing[0]}; run tools.peers.sweep")
    return {shape: run.us / triton[shape] for shape, run in zip(shapes, runs, strict=True)}


def summary(bench: Bench) -> str:
    columns = []
    for arch in ARCHS:
        ratios, cube = over_triton(bench, arch), bench.run(Case(arch, Shape(8192, 8192, 8192)))
        large = [ratio for shape, ratio in ratios.items() if shape.m >= LARGE_M]
        rest = [ratio for shape, ratio in ratios.items() if shape.m < LARGE_M]
        figures = (geometric_mean(large), geometric_mean(rest), max(ratios.values()))
        columns.append(
            [f"{cube.loop_utilisation:.1%}", str(cube.conflict_cycles)]
            + [f"{figure:.3f}" for figure in figures]
        )
    names = [
        "MFMA unit busy in the main loop at 8192³",
        "Cycles of LDS conflicts in that loop",
        f"Time over Triton's, geometric mean for m ≥ {LARGE_M}",
        "The same for smaller m",
        "The same, for the worst shape",
    ]
    return table(["bf16", *ARCHS], zip(names, *columns, strict=True)) + f"\n{bench.label(*ARCHS)}\n"


def shapes_on(bench: Bench, arch: str) -> str:
    names, ratios = read_shapes(BENCH / "shapes.csv"), over_triton(bench, arch)
    aiter = peer_times(bench, arch, "aiter", "aiter-preshuffled")
    rows = []
    for shape, ratio in ratios.items():
        run = bench.run(Case(arch, shape))
        times = [run.us, run.us / ratio, aiter.get(shape)]
        cells = ["none" if us is None else f"{us:.1f}" for us in times]
        rows.append([names[shape], shape, run.plan, f"{run.tflops:.0f}", *cells, f"{ratio:.2f}"])
    bars = {f"{names[shape]}, m={shape.m}": ratio for shape, ratio in ratios.items()}
    picture = f"performance-{arch}.svg"
    title = f"wavetile's time over Triton's, bf16 on {arch}"
    (ROOT / "docs" / picture).write_text(plot(bars, title, bench.label(arch)), encoding="utf-8")
    heading = [
        "Shape",
        "m x n x k",
        "Plan",
        "TFLOP/s",
        "µs",
        "Triton µs",
        "AITER µs",
        "Over Triton",
    ]
    return f"![{title}]({picture})\n\n{table(heading, rows)}\n{bench.label(arch)}\n"


def assembly(bench: Bench) -> str:
    theirs = [
        cells
        for cells in read_table(CALIBRATION)
        if (cells["arch"], cells["type"]) == ("gfx950", "bf16")
    ]
    runs = bench.run_all(Case("gfx950", Shape.of(cells)) for cells in theirs)
    rows, ratios = [], []
    for cells, run in zip(theirs, runs, strict=True):
        us = bench.peer_us(cells)
        ratios.append(run.us / us)
        times = [f"{each:.1f}" for each in (run.us, us, float(cells["measured_us"]))]
        rows.append([Shape.of(cells), run.plan, *times, f"{ratios[-1]:.2f}"])
    rows.append(["Geometric mean", "", "", "", "", f"{geometric_mean(ratios):.3f}"])
    heading = ["m x n x k", "Plan", "µs", "AITER µs", "AITER µs, measured", "Over AITER"]
    return f"{table(heading, rows)}\n{bench.label('gfx950')} The measured column is AITER's own.\n"


def decode(bench: Bench) -> str:
    weights = [(8192, 28672), (57344, 8192), (128256, 4096), (16384, 8192)]
    rows = []
    for n, k in weights:
        for m in (1, 16, DECODE_M):
            cells: list[object] = [Shape(m, n, k), f"{2 * n * k / 1e6:.0f}"]
            runs = bench.run_all(Case(arch, Shape(m, n, k)) for arch in ARCHS)
            for arch, run in zip(ARCHS, runs, strict=True):
                limit = 2 * (n * k + m * k + m * n) / (0.9 * HBM_BYTES_PER_US[arch]) + 5
                cells += [f"{run.us:.1f}", f"{limit:.1f}"]
            rows.append(cells)
    heading = [f"{arch} {unit}" for arch in ARCHS for unit in ("µs", "limit")]
    return f"{table(['m x n x k', 'Weights, MB', *heading], rows)}\n{bench.label(*ARCHS)}\n"


def cliffs(bench: Bench) -> str:
    size = 4096
    steps = {"m + 1": (1, 0, 0), "n + 1": (0, 1, 0), "k + 8": (0, 0, 8), "k + 1": (0, 0, 1)}
    columns = []
    for arch in ARCHS:
        base = bench.run(Case(arch, Shape(size, size, size)))
        runs = bench.run_all(
            Case(arch, Shape(*(size + x for x in step))) for step in steps.values()
        )
        columns.append([f"{run.us / base.us - 1:+.1%}, {run.plan}" for run in runs])
    rows = zip(steps, *columns, strict=True)
    return f"{table([f'From {size}³', *ARCHS], rows)}\n{bench.label(*ARCHS)}\n"


def variety(bench: Bench) -> str:
    archs = ("gfx90a", *ARCHS)
    specs = {
        "bf16, `a[m,k]` `b[n,k]`": gemm(),
        "bf16, `a[m,k]` `b[k,n]`": gemm(b="k,n"),
        "bf16, `a[k,m]` `b[n,k]`": gemm(a="k,m"),
        "bf16, `a[k,m]` `b[k,n]`": gemm(a="k,m", b="k,n"),
        "f16": gemm("f16", output="f16"),
        "i8, to i32": gemm("i8", output="i32"),
        "i8, to i32, `b[k,n]`": gemm("i8", b="k,n", output="i32"),
        "f32": gemm("f32", output="f32"),
        "f64": gemm("f64", output="f64"),
    }
    shapes = (Shape(8192, 8192, 8192), Shape(16, 8192, 8192))
    rows = []
    for name, spec in specs.items():
        large, small = (
            bench.run_all(Case(arch, shape, spec) for arch in archs) for shape in shapes
        )
        rows.append(
            [name]
            + [f"{run.tflops:.0f} ({run.loop_utilisation:.0%})" for run in large]
            + [f"{run.us:.1f}" for run in small]
        )
    heading = [f"{arch}, {unit}" for unit in ("8192³", "m=16") for arch in archs]
    return f"{table(['Operands', *heading], rows)}\n{bench.label(*archs)}\n"


def planner(bench: Bench) -> str:
    rows = []
    for arch, cus in (("gfx942", 304), ("gfx950", 256), ("gfx942", 38)):
        shapes = str(BENCH / "held-out-shapes.csv")
        report = bench.call("tune", gemm(), arch, "--cus", str(cus), "--shapes", shapes)
        losses = {
            Shape.of(each["sizes"]): each["default"]["us"] / each["best"]["us"] - 1
            for each in report["shapes"]
        }
        worst = max(losses, key=losses.__getitem__)
        rows.append([arch, cus, f"{fmean(losses.values()):.1%}", f"{losses[worst]:.1%}", worst])
    bench.run_all(Case(arch, Shape(8192, 8192, 8192)) for arch in ARCHS)
    heading = ["Target", "CUs", "Slower on average", "At worst", "Which is at"]
    return f"{table(heading, rows)}\n{bench.label(*ARCHS)}\n"


SECTIONS: dict[str, Callable[[Bench], str]] = {
    "summary": summary,
    "gfx942": lambda bench: shapes_on(bench, "gfx942"),
    "gfx950": lambda bench: shapes_on(bench, "gfx950"),
    "assembly": assembly,
    "decode": decode,
    "cliffs": cliffs,
    "variety": variety,
    "planner": planner,
}
