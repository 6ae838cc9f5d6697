"""Times a cold compile of one bf16 kernel by wavetile and by Triton, each from a fresh process.

Run it from the repository's root, with a Python that has Triton:

    python -m tools.bench.compile_time --arch gfx942 [--problem attention]

It needs GNU time, which measures the CPU time and the peak memory.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SIZE = 8192

TRITON_PROGRAM = """
import json, sys, time, triton
from triton.runtime.cache import triton_key
arch, size = sys.argv[1], int(sys.argv[2])
%s
triton_key()  # hashes Triton's own files, once in each process
start = time.perf_counter()
describe(arch, shape, config)
print(json.dumps({"version": triton.__version__, "seconds": time.perf_counter() - start}))
"""

# Whole tiles spare Triton all edge handling, while our kernel must be right at every size.
TRITON_GEMM = """
from tools.peers.triton.gemm import Gemm, GemmConfig, describe_gemm as describe
shape = Gemm(size, size, size)
config = GemmConfig(tile_m=256, tile_n=256, tile_k=64, warps=8, async_copy=arch == "gfx950")
"""

TRITON_ATTENTION = """
from tools.peers.triton.attention import Attention, AttentionConfig, describe_attention as describe
shape = Attention(size, size, heads=32, kv_heads=8, causal=True)
config = AttentionConfig(stages=2, waves_per_eu=2, async_copy=arch == "gfx950")
"""


@dataclass(frozen=True)
class Problem:
    title: str
    spec: str
    sizes: str
    triton: str  # defines describe, shape and config


PROBLEMS = {
    "gemm": Problem(
        "256x256x64 bf16",
        "in a bf16[m,k]; in b bf16[n,k]; out d bf16[m,n] = dot(a, b); schedule tile=256x256x64",
        f"m={SIZE},n={SIZE},k={SIZE}",
        TRITON_GEMM,
    ),
    "attention": Problem(
        "causal bf16 attention with heads of 128",
        "in q bf16[batch,sq,h,d]; in k bf16[batch,sk,h/4,d]; in v bf16[batch,sk,h/4,d]; size d=128;"
        "out o bf16[batch,sq,h,d] = attention(q, k, v, causal=bottom_right)",
        f"batch=1,h=32,sq={SIZE},sk={SIZE}",
        TRITON_ATTENTION,
    ),
}


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float  # children included; a busy machine changes it less
    megabytes: float  # the peak of the largest process
    output: str


def measure(command: list[str], folder: Path) -> Sample:
    """Runs the command with every cache inside `folder`."""
    environment = os.environ | {
        "WAVETILE_CACHE_DIR": str(folder / "wavetile"),
        "TRITON_CACHE_DIR": str(folder / "triton"),
        "AMD_COMGR_CACHE": "0",
    }
    usage = folder / "usage"
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "--format=%U %S %M", f"--output={usage}", *command],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"error: {command[0]} failed:\n{done.stderr}")
    user, system, kibibytes = map(float, usage.read_text().split())
    return Sample(seconds, user + system, kibibytes * 1024 / 1e6, done.stdout)


def measure_round(program: Path, problem: Problem, arch: str) -> dict[str, Sample]:
    """Takes one sample of each, so that a busy spell of the machine slows all alike."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        request = ["-e", problem.spec, "--arch", arch, "--size", problem.sizes]
        build = [str(program), "compile", *request, "--json", "-o", str(folder / "kernel.co")]
        commands = {
            "Triton, cold": [
                sys.executable,
                "-c",
                TRITON_PROGRAM % problem.triton,
                arch,
                str(SIZE),
            ],
            "compile, cold": build,
            "compile, cached": build,
            "gen": [str(program), "gen", *request, "-o", str(folder / "kernel.hip")],
        }
        samples = {label: measure(command, folder) for label, command in commands.items()}
    for label, expected in (("compile, cold", False), ("compile, cached", True)):
        if json.loads(samples[label].output)["cache_hit"] != expected:
            sys.exit(f"error: '{label}' {'missed' if expected else 'hit'} the cache")
    return samples


def report(rounds: list[dict[str, Sample]], problem: Problem, arch: str) -> None:
    triton = [json.loads(samples["Triton, cold"].output) for samples in rounds]
    compiler = json.loads(rounds[0]["compile, cold"].output)["compiler"]
    print(f"{problem.title} for {arch}: {compiler}; Triton {triton[0]['version']}")
    print(f"{len(rounds)} fresh processes each, on {len(os.sched_getaffinity(0))} cores\n")
    titles = ("median ms", "least", "most", "CPU ms", "peak MB")
    print(" " * 16 + "".join(f"{title:>10}" for title in titles))
    medians, cpu = {}, {}
    for label in rounds[0]:
        times = [1e3 * samples[label].seconds for samples in rounds]
        peak = max(samples[label].megabytes for samples in rounds)
        medians[label] = statistics.median(times)
        cpu[label] = statistics.median(1e3 * samples[label].cpu_seconds for samples in rounds)
        row = (medians[label], min(times), max(times), cpu[label], peak)
        print(f"{label:16}" + "".join(f"{value:10.1f}" for value in row))

    cold = medians["compile, cold"]
    alone = 1e3 * statistics.median(each["seconds"] for each in triton)
    share, cpu_share = cold / medians["Triton, cold"], cpu["compile, cold"] / cpu["Triton, cold"]
    print(f"\nA cold compile takes {share:.2f} of Triton's time, and {cpu_share:.2f} in CPU time.")
    print(f"Less its start-up, Triton takes {alone:.0f} ms; ours is {cold / alone:.2f} of that.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build/tools/wavetile")
    parser.add_argument("--arch", choices=["gfx90a", "gfx942", "gfx950"], default="gfx942")
    parser.add_argument("--problem", choices=PROBLEMS, default="gemm")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    problem = PROBLEMS[options.problem]
    try:
        # The first round only brings the programs into the page cache.
        program = options.program.resolve(strict=True)
        rounds = [measure_round(program, problem, options.arch) for _ in range(1 + options.rounds)]
    except FileNotFoundError as error:
        sys.exit(f"error: {error.filename} was not found")
    report(rounds[1:], problem, options.arch)


if __name__ == "__main__":
    main()
