"""The tables of quantised operands."""

from statistics import geometric_mean, median

from .figures import AIM_HEADING, ARCHS, beside_aim, calibration_rows, table
from .fused import NATIVE_FP8
from .runs import Bench, Case, Shape, cube, gemm

SCALED = "out d bf16[m,n] = dot(a*sa, b*sb)"
MXFP4 = f"in a e2m1[m,k]; in sa e8m0[m,k/32]; in b e2m1[n,k]; in sb e8m0[n,k/32]; {SCALED}"
INT8 = (
    "in a i8[m,k]; in sa f32[m]; in b i8[n,k]; in sb f32[n]; in bias f32[n]; "
    "out d bf16[m,n] = dot(a, b) * sa * sb + bias"
)
W4A16 = (
    "in a f16[m,k]; in w u4[n,k]; in z u4[k/128,n]; in s f16[n,k/128]; "
    "out d f16[m,n] = dot(a, (w - z)*s)"
)


def block_scaled(arch: str) -> str:
    fp8 = NATIVE_FP8[arch]
    return f"in a {fp8}[m,k]; in sa f32[m,k/128]; in b {fp8}[n,k]; in sb f32[n/128,k/128]; {SCALED}"


def weight_only(arch: str) -> dict[str, tuple[str, str]]:
    """Each kernel's spec, and that of the dense kernel which it replaces."""
    fp8 = f"in a bf16[m,k]; in b {NATIVE_FP8[arch]}[n,k]; out d bf16[m,n] = dot(a, b)"
    return {"f16, u4": (W4A16, gemm("f16", output="f16")), "bf16, fp8": (fp8, gemm())}


def against_assembly(bench: Bench) -> str:
    families = [
        ("Block-scale fp8", "gfx950", 256, "fp8_blockscale", block_scaled("gfx950")),
        ("Block-scale fp8", "gfx942", 80, "fp8_blockscale", block_scaled("gfx942")),
        ("int8, row scales and bias", "gfx942", 304, "int8", INT8),
        ("mxfp4", "gfx950", 256, "mxfp4", MXFP4),
    ]
    rows = []
    for name, arch, cus, kind, spec in families:
        theirs = calibration_rows(arch, cus, kind)
        runs = bench.run_all(Case(arch, Shape.of(cells), spec, cus) for cells in theirs)
        ratios = [run.us / bench.peer_us(cells) for run, cells in zip(runs, theirs, strict=True)]
        figures = (geometric_mean(ratios), median(ratios), min(ratios), max(ratios))
        rows.append([name, arch, cus, len(ratios), *(f"{figure:.2f}" for figure in figures)])
        rows[-1].append(f"{runs[0].model_error:.1%}")
    heading = ["Operands", "Target", "CUs", "Shapes", "Over AITER, geometric mean", "Median"]
    return table([*heading, "Best", "Worst", "The model's median error"], rows, "Simulated.")


def decode(bench: Bench) -> str:
    weights = ((4096, 4096), (8192, 28672), (65536, 8192), (128256, 8192))
    rows = []
    for name in weight_only(ARCHS[0]):
        for shape in (Shape(m, n, k) for n, k in weights for m in (1, 16)):
            runs = bench.run_all(Case(arch, shape, weight_only(arch)[name][0]) for arch in ARCHS)
            cells: list[object] = [name, shape, f"{runs[0].operand_bytes / 1e6:.0f}"]
            for arch, run in zip(ARCHS, runs, strict=True):
                cells += beside_aim(arch, run, 0.8, 5)
            rows.append(cells)
    return table(["Operands", "m x n x k", "MB", *AIM_HEADING], rows, bench.label(*ARCHS))


def blocked(bench: Bench) -> str:
    rows = []
    for name, spec in (("f16, u4", W4A16), ("mxfp4", MXFP4)):
        specs = (spec, spec.replace("[n,k];", "[n,k] layout=blocked_v1;"))
        for shape in (Shape(16, 4096, 4096), Shape(16, 8192, 8192), cube(4096)):
            runs = bench.run_all(Case(arch, shape, each) for arch in ARCHS for each in specs)
            rows.append([name, shape, *(f"{run.us:.1f}" for run in runs)])
    heading = [f"{arch}{layout} µs" for arch in ARCHS for layout in ("", ", blocked")]
    return table(["Operands", "m x n x k", *heading], rows, bench.label(*ARCHS))


def prefill(bench: Bench) -> str:
    rows = []
    for name in weight_only(ARCHS[0]):
        for shape in (cube(4096), Shape(4096, 8192, 28672)):
            cells: list[object] = [name, shape]
            for arch in ARCHS:
                ours, dense = bench.run_all(Case(arch, shape, x) for x in weight_only(arch)[name])
                cells += [f"{ours.us:.1f}", f"{ours.us / dense.us:.2f}"]
            rows.append(cells)
    heading = [f"{arch} {unit}" for arch in ARCHS for unit in ("µs", "over dense")]
    return table(["Operands", "m x n x k", *heading], rows, bench.label(*ARCHS))
