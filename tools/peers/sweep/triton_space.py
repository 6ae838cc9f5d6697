"""The settings of the Triton GEMM that the sweep may reach."""

from collections.abc import Iterator
from dataclasses import replace

import triton

from ..description import Description, PeerError, ceil_div
from ..triton.check import checked_gemm
from ..triton.compiler import LDS_BYTES, TYPE_BYTES
from ..triton.gemm import Gemm, GemmConfig, describe_gemm
from .space import Problem, join_settings, shrunk, split_settings

TILE_EDGES = (16, 32, 64, 128, 256)
THIN_ROWS = (4, 8)  # padded to an MFMA's 16, they spare loads of A
TILE_DEPTHS = (32, 64, 128, 256, 512, 1024)
MOST_STAGES = 6
MOST_SPLITS = 32
SUMS_PER_WARP = 256 * 64  # more cannot stay in registers


def to_text(config: GemmConfig) -> str:
    """Leaves out what has its default value."""
    default = vars(GemmConfig())
    return join_settings(
        {
            name: int(value) if isinstance(value, bool) else value
            for name, value in vars(config).items()
            if value != default[name] or name.startswith("tile_")
        }
    )


def from_text(settings: str) -> GemmConfig:
    values = vars(GemmConfig())
    for name, text in split_settings(settings).items():
        if name not in values or not text.isdecimal():
            raise PeerError(f"the Triton GEMM has no setting {name}={text}")
        values[name] = type(values[name])(int(text))
    return GemmConfig(**values)


def tile_count(problem: Problem, config: GemmConfig) -> int:
    return ceil_div(problem.m, config.tile_m) * ceil_div(problem.n, config.tile_n)


def is_sensible(problem: Problem, config: GemmConfig, element_bytes: int) -> bool:
    """Spares the compiler what cannot fit, and what is plainly no better than something else."""
    step_bytes = (config.tile_m + config.tile_n) * config.tile_k * element_bytes
    lds_steps = max(1, config.stages - (not config.async_copy))
    return (
        (config.tile_m in TILE_EDGES or (config.tile_m in THIN_ROWS and problem.m <= config.tile_m))
        and config.tile_n in TILE_EDGES
        and config.tile_k in TILE_DEPTHS
        and config.warps in (1, 2, 4, 8, 16)
        and 1 <= config.stages <= MOST_STAGES
        and 1 <= config.split_k <= min(MOST_SPLITS, ceil_div(problem.k, config.tile_k))
        and config.tile_m < max(2 * problem.m, TILE_EDGES[1])
        and config.mfma_edge <= max(TILE_EDGES[0], min(config.tile_m, config.tile_n))
        and config.tile_m * config.tile_n <= config.warps * SUMS_PER_WARP
        and step_bytes * lds_steps <= LDS_BYTES[problem.arch]
        and (config.split_k == 1 or tile_count(problem, config) < 2 * problem.cus)
    )


def normalised(problem: Problem, config: GemmConfig) -> GemmConfig:
    """Gives one name to settings that mean the same for this problem."""
    steps = ceil_div(problem.k, config.tile_k)
    return replace(
        config,
        split_k=ceil_div(steps, ceil_div(steps, max(config.split_k, 1))),
        group_m=min(config.group_m, ceil_div(problem.m, config.tile_m)),
    )


def filling(problem: Problem, config: GemmConfig) -> GemmConfig:
    """Splits k as far as that finds idle CUs."""
    return replace(config, split_k=max(1, problem.cus // tile_count(problem, config)))


def start_tiles(problem: Problem) -> list[tuple[int, int, int, int]]:
    """tile_m, tile_n, tile_k for 16-bit elements, and warps."""
    if problem.m <= 32:
        rows = 16 if problem.m <= 16 else 32
        tiles = [(rows, 16, 256, 4), (rows, 32, 256, 2), (rows, 64, 256, 4), (rows, 128, 128, 4)]
        return tiles + [(thin, 16, 512, 4) for thin in (*THIN_ROWS, rows)]
    if problem.m <= 512:
        tiles = [(64, 32, 128, 4), (64, 64, 128, 8), (128, 64, 128, 8), (128, 128, 64, 8)]
        return [*tiles, (128, 128, 128, 8), (128, 256, 64, 8)]
    return [
        (256, 256, 64, 8),
        (256, 128, 64, 8),
        (128, 256, 64, 8),
        (128, 128, 64, 4),
        (128, 128, 128, 8),
    ]


def starts(problem: Problem, element_bytes: int) -> Iterator[GemmConfig]:
    is_gfx950 = problem.arch == "gfx950"
    for tile_m, tile_n, tile_k, warps in start_tiles(problem):
        config = GemmConfig(
            tile_m=tile_m,
            tile_n=tile_n,
            tile_k=tile_k * 2 // element_bytes,
            warps=warps,
            kpack=1 if is_gfx950 else 2,
            async_copy=is_gfx950,
            stream_b=problem.m <= tile_m,
        )
        # A third stage hides more latency where it fits, and turns on gfx950's ping-pong.
        deeper = replace(config, stages=3)
        config = deeper if is_gfx950 and is_sensible(problem, deeper, element_bytes) else config
        yield filling(problem, config)
        yield config
        if problem.m > 512:  # which kpack is better depends on the tile
            yield replace(filling(problem, config), kpack=1)
    if is_gfx950 and problem.m > 512:
        square = GemmConfig(tile_m=256, tile_n=256, tile_k=128 // element_bytes, stages=3)
        yield replace(square, tile_k=square.tile_k // 2, warps=8, async_copy=True)
        yield replace(square, warps=16, waves_per_eu=4)


def steps_from(problem: Problem, config: GemmConfig) -> Iterator[GemmConfig]:
    for name in ("tile_k", "split_k", "warps", "tile_n", "tile_m"):
        for value in (getattr(config, name) * 2, getattr(config, name) // 2):
            changed = replace(config, **{name: max(value, 1)})
            yield changed
            if name in ("tile_n", "tile_m") and config.split_k > 1:
                yield filling(problem, changed)
    for change in (1, -1):
        yield replace(config, stages=config.stages + change)
    # These two trade one use of LDS for another, which single steps cannot when it is full.
    yield replace(config, stages=config.stages + 1, tile_k=config.tile_k // 2)
    yield replace(config, stages=config.stages - 1, tile_k=config.tile_k * 2)
    yield replace(config, async_copy=not config.async_copy)
    yield replace(config, mfma_edge=32 if config.mfma_edge == 16 else 16)
    if problem.arch != "gfx950":
        yield replace(config, kpack=2 if config.kpack == 1 else 1)
    for group_m in (config.group_m * 2, config.group_m // 2):
        yield replace(config, group_m=max(group_m, 1))
    yield replace(config, xcds=8 if config.xcds == 1 else 1)
    if problem.m <= 2 * config.tile_m:
        yield replace(config, stream_b=not config.stream_b)
    for change in (1, -1):
        yield replace(config, split_k=config.split_k + change)
    for waves_per_eu in (0, 2, 4):
        if config.tile_m * config.tile_n * waves_per_eu <= config.warps * SUMS_PER_WARP:
            yield replace(config, waves_per_eu=waves_per_eu)


class TritonSpace:
    """Each type of operand is a peer apart. The output is bf16."""

    release = str(triton.__version__)

    def __init__(self, operands: str) -> None:
        self.operands, self.element_bytes = operands, TYPE_BYTES[operands]
        self.peer = "triton" if operands == "bf16" else f"triton-{operands}"

    def usable(self, problem: Problem, configs: Iterator[GemmConfig]) -> list[str]:
        normal = (normalised(problem, config) for config in configs)
        return [to_text(each) for each in normal if is_sensible(problem, each, self.element_bytes)]

    def starts(self, problem: Problem) -> list[str]:
        return self.usable(problem, starts(problem, self.element_bytes))

    def neighbours(self, problem: Problem, settings: str) -> list[str]:
        return self.usable(problem, steps_from(problem, from_text(settings)))

    def describe(self, problem: Problem, settings: str) -> Description:
        shape = Gemm(problem.m, problem.n, problem.k, self.operands)
        description = describe_gemm(problem.arch, shape, from_text(settings))
        description.compute_units = problem.cus
        return description

    def checked(self, problem: Problem, settings: str) -> Description:
        config = from_text(settings)
        m, n = shrunk(problem.m, config.tile_m, 2), shrunk(problem.n, config.tile_n, 2)
        k = shrunk(problem.k, config.tile_k, 7 * config.split_k)
        return checked_gemm(problem.arch, Gemm(m, n, k, self.operands), config)
