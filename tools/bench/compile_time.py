"""Times a cold compile of one bf16 GEMM tile by wavetile and by Triton, each from a fresh process.

Run it from the repository's root, with a Python that has Triton:

    python -m tools.bench.compile_time --arch gfx942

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

SPEC = "in a bf16[m,k]; in b bf16[n,k]; out d bf16[m,n] = dot(a, b); schedule tile=256x256x64"

# Whole tiles spare Triton all edge handling, while our kernel must be right at every size.
TRITON_PROGRAM = """
import json, sys, time, triton
from triton.runtime.cache import triton_key
from tools.peers.triton.gemm import Gemm, GemmConfig, describe_gemm
arch, size = sys.argv[1], int(sys.argv[2])
config = GemmConfig(tile_m=256, tile_n=256, tile_k=64, warps=8, async_copy=arch == "gfx950")
triton_key()  # hashes Triton's own files, once in each process
start = time.perf_counter()
describe_gemm(arch, Gemm(size, size, size), config)
print(json.dumps({"version": triton.__version__, "seconds": time.perf_counter() - start}))
"""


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


def measure_round(program: Path, arch: str) -> dict[str, Sample]:
    """Takes one sample of each, so that a busy spell of the machine slows all alike."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        request = ["-e", SPEC, "--arch", arch, "--size", f"m={SIZE},n={SIZE},k={SIZE}"]
        build = [str(program), "compile", *request, "--json", "-o", str(folder / "gemm.co")]
        commands = {
            "Triton, cold": [sys.executable, "-c", TRITON_PROGRAM, arch, str(SIZE)],
            "compile, cold": build,
            "compile, cached": build,
            "gen": [str(program), "gen", *request, "-o", str(folder / "gemm.hip")],
        }
        samples = {label: measure(command, folder) for label, command in commands.items()}
    for label, expected in (("compile, cold", False), ("compile, cached", True)):
        if json.loads(samples[label].output)["cache_hit"] != expected:
            sys.exit(f"error: '{label}' {'missed' if expected else 'hit'} the cache")
    return samples


def report(rounds: list[dict[str, Sample]], arch: str) -> None:
    triton = [json.loads(samples["Triton, cold"].output) for samples in rounds]
    compiler = json.loads(rounds[0]["compile, cold"].output)["compiler"]
    print(f"256x256x64 bf16 for {arch}: {compiler}; Triton {triton[0]['version']}")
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
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        # The first round only brings the programs into the page cache.
        program = options.program.resolve(strict=True)
        rounds = [measure_round(program, options.arch) for _ in range(1 + options.rounds)]
    except FileNotFoundError as error:
        sys.exit(f"error: {error.filename} was not found")
    report(rounds[1:], options.arch)


if __name__ == "__main__":
    main()
