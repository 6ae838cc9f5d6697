"""Finds each peer's fastest bf16 attention at 8192 tokens, in simulated time.

A winner is recorded only if it gives the right result on a smaller problem.
"""

import argparse
import csv
import dataclasses
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..aiter.check import checked_attention as checked_aiter
from ..aiter.describe import describe as describe_aiter
from ..aiter.repository import Repository
from ..aiter.rows import Row
from ..attention import Attention
from ..checking import verdict
from ..description import Description, PeerError
from ..tables import read_table
from .search import LEAST_GAIN
from .space import COMPUTE_UNITS, join_settings
from .timer import TimerError, Timing, simulate

TOKENS, HEADS = 8192, 32
ARCHS, KV_HEADS = ("gfx942", "gfx950"), (8, 32)
CLIMBS = 2
KEY = ("peer", "arch", "batch", "h", "kv_heads", "sq", "sk", "d", "causal")
COLUMNS = (*KEY, "model", "config", "simulated_us")


class Result(NamedTuple):
    peer: str
    config: str
    timing: Timing
    checked: Callable[[], Description]


def aiter_results(options: argparse.Namespace, arch: str, shape: Attention) -> Iterator[Result]:
    """On gfx942 it has a kernel for each way to round; the fastest stands for the peer."""
    extra = {"hq": str(shape.heads), "hkv": str(shape.kv_heads), "causal": str(int(shape.causal))}
    folder = f"hsa/{arch}/fmha_v3_fwd" + "/MI300" * (arch == "gfx942")
    commit = options.aiter.short_commit(options.aiter_commit)
    results = []
    for rounding in ("_rtz", "_rtna", "_rtne") if arch == "gfx942" else ("",):
        name = f"fwd_hd128_bf16{'_causal' * shape.causal}{rounding}"
        row = Row(
            *(arch, COMPUTE_UNITS[arch], "attn_fwd", "bf16"),
            *(shape.queries, shape.keys, shape.head_size, extra),
            kernel=f"_ZN5aiter{len(name) + 5}fmha_{name}E",
            code_object=f"{folder}/{name}.co",
            launcher="",
            commit=commit,
        )
        timing = simulate(options.wavetile, describe_aiter(options.aiter, row))
        config = join_settings({"kernel": name, "commit": commit})
        check = partial(checked_aiter, options.aiter, row)
        results.append(Result(f"aiter{rounding.replace('_', '-')}", config, timing, check))
    results.sort(key=lambda result: result.timing.us)
    yield results[0]._replace(peer="aiter")
    yield from results[1:]


def triton_result(
    wavetile: str, arch: str, shape: Attention, leaders: list[dict[str, int | str]]
) -> Result:
    """Climbs from the `leaders` of earlier shapes, or from the starts, and adds its own."""
    from . import triton_attention as space

    timings: dict[str, Timing] = {}

    def time_of(settings: space.Settings) -> float:
        text = join_settings(settings)
        if text not in timings:
            try:
                timings[text] = simulate(wavetile, space.describe(arch, shape, settings))
            except PeerError:
                timings[text] = Timing(math.inf, "")
            print(f"triton {arch} {text}: {timings[text].us:.1f} us", file=sys.stderr)
        return timings[text].us

    def climb(at: space.Settings) -> space.Settings:
        for settings in space.neighbours(arch, at):
            if time_of(settings) < time_of(at) * (1 - LEAST_GAIN):
                return climb(settings)
        return at

    starts = sorted(leaders or space.starts(arch), key=time_of)[: 1 if leaders else CLIMBS]
    tops = [climb(start) for start in starts]
    leaders += tops
    best = min(tops, key=time_of)
    small = dataclasses.replace(shape, queries=640, keys=640, heads=2, kv_heads=1)
    text = join_settings(best)
    return Result("triton", text, timings[text], partial(space.checked, arch, small, best))


def record(path: Path, arch: str, shape: Attention, result: Result) -> None:
    sizes = (shape.batch, shape.heads, shape.kv_heads, shape.queries, shape.keys, shape.head_size)
    key = tuple(map(str, (result.peer, arch, *sizes, int(shape.causal))))
    rows = {
        tuple(cells[column] for column in KEY): [cells[column] for column in COLUMNS]
        for cells in (read_table(path) if path.exists() else [])
    }
    rows[key] = [*key, result.timing.model, result.config, f"{result.timing.us:.1f}"]
    with path.open("w", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows([COLUMNS, *sorted(rows.values())])
    print(",".join(rows[key]), flush=True)


def vetted(wavetile: str, result: Result) -> Result:
    """A race that leaves the results right does not cost a peer its best time, but is noted."""
    with tempfile.TemporaryDirectory() as scratch:
        is_right, more = verdict(wavetile, result.checked, Path(scratch, "checked"))
        if not is_right and "LDS race" in more:
            racing = dataclasses.replace(result.checked(), known_race=more)
            is_right, more = verdict(wavetile, lambda: racing, Path(scratch, "racing"))
            result = result._replace(config=f"{result.config};has_race=1")
    if not is_right:
        raise PeerError(f"{result.peer} {result.config} fails its check:\n{more}")
    return result


def sweep(options: argparse.Namespace) -> None:
    for arch in options.arch or ARCHS:
        leaders: list[dict[str, int | str]] = []
        for causal, kv_heads in product((False, True), KV_HEADS):
            shape = Attention(TOKENS, TOKENS, heads=HEADS, kv_heads=kv_heads, causal=causal)
            results = list(aiter_results(options, arch, shape)) if options.aiter else []
            if options.triton:
                results.append(triton_result(options.wavetile, arch, shape, leaders))
            for result in results:
                record(options.winners, arch, shape, vetted(options.wavetile, result))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.peers.sweep.attention", description=__doc__
    )
    parser.add_argument("--triton", action="store_true", help="needs a Python that has Triton")
    parser.add_argument("--aiter", type=Repository, metavar="AITER_DIR")
    parser.add_argument("--aiter-commit", default="HEAD", metavar="COMMIT")
    parser.add_argument("--arch", action="append", choices=ARCHS, help="default: both")
    parser.add_argument(
        "--winners", type=Path, default=Path(__file__).parents[2] / "bench/attention-peers.csv"
    )
    parser.add_argument("--wavetile", default="wavetile", metavar="PROGRAM")
    options = parser.parse_args()
    if not options.triton and not options.aiter:
        parser.error("name a peer: --triton, --aiter AITER_DIR or both")
    try:
        sweep(options)
    except (PeerError, TimerError, OSError, ImportError) as error:
        sys.exit(f"error: {error}")
    except KeyError as error:
        sys.exit(f"error: {options.winners} has no column {error}")


if __name__ == "__main__":
    main()
