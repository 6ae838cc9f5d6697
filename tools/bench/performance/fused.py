"""The tables of fp8 and of epilogues."""

from .figures import ARCHS, peer_times, table
from .runs import Bench, BenchError, Case, cube, gemm

NATIVE_FP8 = {"gfx942": "e4m3fnuz", "gfx950": "e4m3"}
FOREIGN_FP8 = {"gfx942": "e4m3", "gfx950": "e4m3fnuz"}


def fp8(bench: Bench) -> str:
    shape, rows = cube(8192), []
    for arch in ARCHS:
        triton = peer_times(bench, arch, "triton-fp8").get(shape)
        if triton is None:
            raise BenchError(f"peers.csv lacks triton-fp8 on {arch}; run tools.peers.sweep")
        types = (NATIVE_FP8[arch], FOREIGN_FP8[arch])
        native, foreign = bench.run_all(Case(arch, shape, gemm(each)) for each in types)
        against = ([f"{triton:.1f}", f"{native.us / triton:.2f}"], ["", ""])
        for name, run, cells in zip(types, (native, foreign), against, strict=True):
            busy = f"{run.loop_utilisation:.1%}"
            rows.append([arch, name, run.plan, busy, f"{run.tflops:.0f}", f"{run.us:.1f}", *cells])
    heading = ["Target", "Operands", "Plan", "MFMA unit busy", "TFLOP/s", "µs", "Triton µs"]
    return table([*heading, "Over Triton"], rows, bench.label(*ARCHS))


def epilogues(bench: Bench) -> str:
    inputs = "in a bf16[m,k]; in b bf16[n,k]"
    biased = inputs + "; in bias bf16[n]; out d bf16[m,n] = {}(dot(a, b) + bias)"
    gated = inputs + "; in up bf16[n,k]; out d bf16[m,n] = silu(dot(a, b)) * dot(a, up)"
    kernels = {  # and how many plain GEMMs each replaces
        "Bias and `relu`": (biased.format("relu"), 1),
        "Bias and `gelu`": (biased.format("gelu"), 1),
        "`silu(dot(a, b)) * dot(a, up)`, against two": (gated, 2),
    }
    plain = bench.run_all(Case(arch, cube(4096)) for arch in ARCHS)
    rows = [["None", *(f"{run.us:.1f}" for run in plain)]]
    for name, (spec, count) in kernels.items():
        runs = bench.run_all(Case(arch, cube(4096), spec) for arch in ARCHS)
        pairs = zip(runs, plain, strict=True)
        rows.append([name, *(f"{x.us:.1f} ({x.us / (count * y.us) - 1:+.1%})" for x, y in pairs)])
    return table(["Epilogue", *(f"{arch} µs" for arch in ARCHS)], rows, bench.label(*ARCHS))
