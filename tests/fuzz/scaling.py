"""Checks that ten times the input costs a parser at most about ten times the time and memory.

Usage: python3 tests/fuzz/scaling.py build/tools/wavetile
It needs GNU time.
"""

import json
import os
import resource
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

GEMM = "in a f16[m,k]; in b f16[n,k]; out d f16[m,n] = dot(a, b)"
GEN = ["gen", "--arch", "gfx942", "--size", "m=64,n=64,k=64"]
MOST_GROWTH = 15  # ten, and room for noise and sorting

# Each of these writes an input with `count` items, and gives the command that reads it.


def kernels(path, count):
    path.write_text("".join(f"kernel k{i}\n{GEMM}\n" for i in range(count)))
    return [*GEN, path, "--kernel", "k0"]


def hints(path, count):
    path.write_text(GEMM + "".join(f"\nhint m={i + 1}" for i in range(count)))
    return [*GEN[:3], path]


def epilogue_steps(path, count):
    steps = "".join(f"let t{i + 1} = max(t{i}, t{i}*t0)\n" for i in range(count))
    path.write_text(
        f"in a f16[m,k]; in b f16[n,k]; let t0 = dot(a, b)\n{steps}out d f16[m,n] = t{count}"
    )
    return [*GEN, path]


def tuning_entries(path, count):
    line = "cus=304 m={} n=64 k=64 schedule arch=gfx942 tile=64x64x64\n"
    entries = "".join(line.format(i + 1) for i in range(count))
    path.write_text(f"wavetile tuning 1\nspec {GEMM}\n{entries}end\n")
    return [*GEN, "-e", GEMM, "--tuning", path]


def log_lines(path, count):
    line = "hipblaslt-bench -m {} -n {} -k 64 --transA T -r bf16_r --compute_type f32_r\n"
    path.write_text("".join(line.format(i + 1, i % 97 + 1) for i in range(count)))
    return ["import", path]


def tensors(path, count):
    header = {
        name: {"dtype": "F16", "shape": [1, 1], "data_offsets": [2 * i, 2 * i + 2]}
        for i, name in enumerate(["a", "b", *(f"t{i}" for i in range(count))])
    }
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + bytes(2 * len(header)))
    return ["run", "-e", GEMM, "--device", "sim", "--inputs", path]


def cache_entries(path, count):
    cache = Path(os.environ["WAVETILE_CACHE_DIR"])
    subprocess.run([sys.argv[1], "compile", "-e", GEMM, *GEN[1:], "-o", path], check=True)
    # Under another name an entry is read whole, and then listed as damaged.
    sound = max(cache.glob("gfx942/*.entry"))
    for i in range(count):
        os.link(sound, sound.with_name(f"{count:016x}{i:016x}.entry"))
    return ["cache", "list"]


def shape_rows(path, count):
    # The last row is refused, so that nothing is tuned.
    path.write_text("m,n,k\n" + "".join(f"{i + 1},8,8\n" for i in range(count)) + "x,8,8\n")
    return ["tune", "-e", GEMM, "--device", "sim", "--shapes", path, "-o", f"{path}.tuning"]


# A large input in ordinary use, and the command's status.
CASES = [
    (kernels, 1000, 0),
    (hints, 25, 0),
    (epilogue_steps, 24, 0),
    (tuning_entries, 1000, 0),
    (log_lines, 10000, 0),
    (tensors, 10000, 0),
    (cache_entries, 1000, 0),
    (shape_rows, 5000, 2),
]


def cost(command, status):
    """CPU seconds and peak MB, of the best of three runs."""
    runs = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        # A child of Python's would count Python's memory as its own.
        timed = ["time", "-qf", "%M", sys.argv[1], *command]
        result = subprocess.run(timed, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        runs.append((seconds, int(result.stderr.split()[-1]) / 1e3))
    return min(runs)


def main():
    worst = 0
    for write, count, status in CASES:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["WAVETILE_CACHE_DIR"] = folder
            small, large = (cost(write(Path(folder, "in"), n), status) for n in (count, 10 * count))
        print(
            f"{write.__name__:15} {count:6} to {10 * count:6}: "
            f"{small[0] * 1e3:4.0f} to {large[0] * 1e3:4.0f} ms, "
            f"{small[1]:3.0f} to {large[1]:3.0f} MB"
        )
        worst = max(worst, large[0] / small[0], large[1] / small[1])
    print(f"the worst grew {worst:.1f} times")
    return worst > MOST_GROWTH


if __name__ == "__main__":
    sys.exit(main())
