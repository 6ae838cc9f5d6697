"""The tables of plain GEMM."""

from statistics import fmean, geometric_mean

from ...peers.tables import read_table
from .figures import (
    AIM_HEADING,
    ARCHS,
    BENCH,
    ROOT,
    beside_aim,
    calibration_rows,
    peer_times,
    table,
)
from .plot import plot
from .runs import Bench, BenchError, Case, Shape, cube, gemm, replace_text

LARGE_M = 4096
LARGE_WEIGHTS = ((16384, 8192), (8192, 28672), (57344, 8192), (128256, 4096))  # n and k


def named_shapes() -> dict[Shape, str]:
    return {Shape.of(cells): cells["name"] for cells in read_table(BENCH / "shapes.csv")}


def over_triton(bench: Bench, arch: str) -> dict[Shape, float]:
    shapes, triton = named_shapes(), peer_times(bench, arch, "triton")
    if missing := [str(shape) for shape in shapes if shape not in triton]:
        raise BenchError(f"peers.csv lacks Triton on {arch} at {missing[0]}; run tools.peers.sweep")
    runs = bench.run_all(Case(arch, shape) for shape in shapes)
    return {shape: run.us / triton[shape] for shape, run in zip(shapes, runs, strict=True)}


def summary(bench: Bench) -> str:
    columns = []
    for arch in ARCHS:
        ratios, run = over_triton(bench, arch), bench.run(Case(arch, cube(8192)))
        large = [ratio for shape, ratio in ratios.items() if shape.m >= LARGE_M]
        rest = [ratio for shape, ratio in ratios.items() if shape.m < LARGE_M]
        figures = (geometric_mean(large), geometric_mean(rest), max(ratios.values()))
        columns.append(
            [f"{run.loop_utilisation:.1%}", str(run.conflict_cycles)]
            + [f"{figure:.3f}" for figure in figures]
            + [bench.probe(arch)["compiler"].split(",")[0]]
        )
    names = [
        "MFMA unit busy in the main loop at 8192³",
        "Cycles of LDS conflicts in that loop",
        f"Time over Triton's, geometric mean for m ≥ {LARGE_M}",
        "The same for smaller m",
        "The same, for the worst shape",
        "Compiler, for this whole page",
    ]
    return table(["bf16", *ARCHS], zip(names, *columns, strict=True), bench.label(*ARCHS))


def shapes_on(bench: Bench, arch: str) -> str:
    names, ratios = named_shapes(), over_triton(bench, arch)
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
    replace_text(ROOT / "docs" / picture, plot(bars, title, bench.label(arch)))
    heading = ["Shape", "m x n x k", "Plan", "TFLOP/s", "µs", "Triton µs", "AITER µs"]
    return f"![{title}]({picture})\n\n" + table([*heading, "Over Triton"], rows, bench.label(arch))


def assembly(bench: Bench) -> str:
    theirs = calibration_rows("gfx950", 256, "bf16")
    runs = bench.run_all(Case("gfx950", Shape.of(cells)) for cells in theirs)
    rows, ratios = [], []
    for cells, run in zip(theirs, runs, strict=True):
        us = bench.peer_us(cells)
        ratios.append(run.us / us)
        rows.append([Shape.of(cells), run.plan, f"{run.us:.1f}", f"{us:.1f}", f"{ratios[-1]:.2f}"])
    rows.append(["Geometric mean", "", "", "", f"{geometric_mean(ratios):.3f}"])
    return table(["m x n x k", "Plan", "µs", "AITER µs", "Over AITER"], rows, bench.label("gfx950"))


def decode(bench: Bench) -> str:
    rows = []
    for shape in (Shape(m, n, k) for n, k in LARGE_WEIGHTS for m in (1, 16, 64)):
        cells: list[object] = [shape, f"{2 * shape.n * shape.k / 1e6:.0f}"]
        for arch, run in zip(ARCHS, bench.run_all(Case(a, shape) for a in ARCHS), strict=True):
            cells += beside_aim(arch, run, 0.9, 5)
        rows.append(cells)
    return table(["m x n x k", "Weights, MB", *AIM_HEADING], rows, bench.label(*ARCHS))


def cliffs(bench: Bench) -> str:
    size = 4096
    steps = {"m + 1": (1, 0, 0), "n + 1": (0, 1, 0), "k + 8": (0, 0, 8), "k + 1": (0, 0, 1)}
    columns = []
    for arch in ARCHS:
        base = bench.run(Case(arch, cube(size)))
        runs = bench.run_all(
            Case(arch, Shape(*(size + x for x in step))) for step in steps.values()
        )
        columns.append([f"{run.us / base.us - 1:+.1%}, {run.plan}" for run in runs])
    return table([f"From {size}³", *ARCHS], zip(steps, *columns, strict=True), bench.label(*ARCHS))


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
    rows = []
    for name, spec in specs.items():
        large, small = (
            bench.run_all(Case(arch, shape, spec) for arch in archs)
            for shape in (cube(8192), Shape(16, 8192, 8192))
        )
        rows.append(
            [name]
            + [f"{run.tflops:.0f} ({run.loop_utilisation:.0%})" for run in large]
            + [f"{run.us:.1f}" for run in small]
        )
    heading = [f"{arch}, {unit}" for unit in ("8192³", "m=16") for arch in archs]
    return table(["Operands", *heading], rows, bench.label(*archs))


def planner(bench: Bench) -> str:
    rows = []
    for arch, cus in (("gfx942", 304), ("gfx950", 256), ("gfx942", 38)):
        shapes = str(BENCH / "held-out-shapes.csv")
        report = bench.simulate(
            "tune", "--arch", arch, "--cus", str(cus), "--shapes", shapes, "-e", gemm()
        )
        losses = {
            Shape.of(each["sizes"]): each["default"]["us"] / each["best"]["us"] - 1
            for each in report["shapes"]
        }
        worst = max(losses, key=losses.__getitem__)
        rows.append([arch, cus, f"{fmean(losses.values()):.1%}", f"{losses[worst]:.1%}", worst])
    heading = ["Target", "CUs", "Slower on average", "At worst", "Which is at"]
    return table(heading, rows, bench.label(*ARCHS))
