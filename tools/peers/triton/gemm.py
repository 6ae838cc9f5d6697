"""A tunable Triton GEMM: C[m,n] = A[m,k] B, with B stored as [n,k] or as [k,n]."""

from dataclasses import dataclass

import triton
import triton.language as tl

from ..description import Buffer, Description, PeerError, ceil_div, round_up
from .compiler import INT32_MAX, Options, Tensor, compile_call

SUM_BLOCK = 1024


@dataclass(frozen=True)
class Gemm:
    m: int
    n: int
    k: int
    type: str = "bf16"  # of A and B: f16, bf16, i8 or fp8
    out: str = "bf16"
    b_layout: str = "nk"


@dataclass(frozen=True)
class GemmConfig(Options):
    tile_m: int = 128
    tile_n: int = 128
    tile_k: int = 64
    group_m: int = 4  # consecutive workgroups walk down this many tiles of a column
    xcds: int = 8  # each gets consecutive tiles; 1 turns the remapping off
    split_k: int = 1  # partial sums go to a workspace, and a second kernel adds them
    stream_b: bool = False  # loads B past the caches, which suits small m


@triton.jit
def consecutive_on_each_xcd(index: tl.tensor, count: tl.tensor, XCDS: tl.constexpr) -> tl.tensor:
    """Undoes the hardware's dealing of workgroups to XCDs in turn."""
    xcd = index % XCDS
    return xcd * (count // XCDS) + tl.minimum(xcd, count % XCDS) + index // XCDS


@triton.jit
def tile_position(
    tile: tl.tensor, tiles_m: tl.tensor, tiles_n: tl.tensor, GROUP_M: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    if GROUP_M == 1:
        row, column = tile // tiles_n, tile % tiles_n
    else:
        top = tile // (GROUP_M * tiles_n) * GROUP_M
        height = tl.minimum(tiles_m - top, GROUP_M)
        within = tile % (GROUP_M * tiles_n)
        row, column = top + within % height, within // height
    tl.assume(row >= 0)
    tl.assume(column >= 0)
    return row, column


@triton.jit
def gemm(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    b_stride_k: tl.tensor,
    b_stride_n: tl.tensor,
    split_length: tl.tensor,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
    GROUP_M: tl.constexpr,
    XCDS: tl.constexpr,
    SPLIT_K: tl.constexpr,
    WHOLE_TILES: tl.constexpr,
    WHOLE_STEPS: tl.constexpr,
    WIDE_OFFSETS: tl.constexpr,
    B_CACHE: tl.constexpr,
) -> None:
    tl.assume(m > 0)
    tl.assume(n > 0)
    tl.assume(k > 0)
    tl.assume(b_stride_k > 0)
    tl.assume(b_stride_n > 0)
    tl.assume(split_length > 0)
    tiles_m, tiles_n = tl.cdiv(m, TILE_M), tl.cdiv(n, TILE_N)
    index = tl.program_id(0)
    if XCDS > 1:
        index = consecutive_on_each_xcd(index, tiles_m * tiles_n * SPLIT_K, XCDS)
    split = index % SPLIT_K
    tile_row, tile_column = tile_position(index // SPLIT_K, tiles_m, tiles_n, GROUP_M)
    rows = tile_row * TILE_M + tl.arange(0, TILE_M)
    columns = tile_column * TILE_N + tl.arange(0, TILE_N)
    depths = split * split_length + tl.arange(0, TILE_K)
    if WIDE_OFFSETS:
        rows, columns, depths = rows.to(tl.int64), columns.to(tl.int64), depths.to(tl.int64)

    # Rows past the edge wrap around, so that the loop needs no mask for them.
    a_rows = rows if WHOLE_TILES else rows % m
    b_columns = columns if WHOLE_TILES else columns % n
    a_tile = a + (a_rows[:, None] * k + depths[None, :])
    b_tile = b + (depths[:, None] * b_stride_k + b_columns[None, :] * b_stride_n)
    sums = tl.zeros((TILE_M, TILE_N), tl.int32 if a.dtype.element_ty.is_int() else tl.float32)
    length = k if SPLIT_K == 1 else tl.minimum(split_length, k - split * split_length)
    for step in range(tl.cdiv(length, TILE_K)):
        if WHOLE_STEPS:
            a_values = tl.load(a_tile)
            b_values = tl.load(b_tile, cache_modifier=B_CACHE)
        else:
            inside = depths < k - step * TILE_K
            a_values = tl.load(a_tile, inside[None, :], 0.0)
            b_values = tl.load(b_tile, inside[:, None], 0.0, cache_modifier=B_CACHE)
        sums = tl.dot(a_values, b_values, sums, out_dtype=sums.dtype)
        a_tile += TILE_K
        b_tile += TILE_K * b_stride_k

    c_tile = c + ((split * m + rows[:, None]) * n + columns[None, :])
    if WHOLE_TILES:
        tl.store(c_tile, sums.to(c.dtype.element_ty))
    else:
        tl.store(c_tile, sums.to(c.dtype.element_ty), (rows[:, None] < m) & (columns[None, :] < n))


@triton.jit
def sum_splits(
    partials: tl.tensor,
    c: tl.tensor,
    elements: tl.tensor,
    SPLIT_K: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < elements
    sums = tl.load(partials + offsets, inside)
    for split in tl.static_range(1, SPLIT_K):
        sums += tl.load(partials + (split * elements + offsets), inside)
    tl.store(c + offsets, sums.to(c.dtype.element_ty), inside)


def describe_gemm(arch: str, shape: Gemm, config: GemmConfig) -> Description:
    """Raises PeerError for a configuration that cannot run. Every buffer holds zeros."""
    m, n, k = shape.m, shape.n, shape.k
    tile = (config.tile_m, config.tile_n, config.tile_k)
    if min(m, n, k, *tile, config.group_m, config.xcds, config.split_k) < 1:
        raise PeerError("sizes and counts must be positive")
    if shape.b_layout not in ("nk", "kn"):
        raise PeerError(f"b_layout is {shape.b_layout!r}; it must be nk or kn")
    split_length = round_up(ceil_div(k, config.split_k), config.tile_k)
    splits = ceil_div(k, split_length)
    a, b = Tensor("a", shape.type, m * k), Tensor("b", shape.type, n * k)
    c = sums = Tensor("c", shape.out, m * n)
    if splits > 1:
        sums = Tensor("partials", "i32" if shape.type == "i8" else "f32", splits * m * n)
        if sums.elements > INT32_MAX:
            raise PeerError("the partial sums would pass 2^31 elements; lower split_k")
    values: dict[str, Tensor | int | str] = {
        "a": a,
        "b": b,
        "c": sums,
        "m": m,
        "n": n,
        "k": k,
        "b_stride_k": 1 if shape.b_layout == "nk" else n,
        "b_stride_n": k if shape.b_layout == "nk" else 1,
        "split_length": split_length,
        "TILE_M": config.tile_m,
        "TILE_N": config.tile_n,
        "TILE_K": config.tile_k,
        "GROUP_M": config.group_m,
        "XCDS": config.xcds,
        "SPLIT_K": splits,
        "WHOLE_TILES": m % config.tile_m == 0 and n % config.tile_n == 0,
        "WHOLE_STEPS": k % config.tile_k == 0,
        "WIDE_OFFSETS": max(a.elements, b.elements, c.elements) > INT32_MAX,
        "B_CACHE": ".cg" if config.stream_b else "",
    }
    grid = [ceil_div(m, config.tile_m) * ceil_div(n, config.tile_n) * splits]
    description = Description(
        target=arch,
        flops=2 * m * n * k,
        comment=f"Triton {triton.__version__}: {shape}, {config}",
        buffers={tensor.buffer: Buffer(tensor.size) for tensor in (a, b, c, sums)},
        steps=[compile_call(gemm, arch, config, grid, values)],
    )
    if splits > 1:
        values = {
            "partials": sums,
            "c": c,
            "elements": m * n,
            "SPLIT_K": splits,
            "BLOCK": SUM_BLOCK,
        }
        grid = [ceil_div(m * n, SUM_BLOCK)]
        description.steps.append(compile_call(sum_splits, arch, Options(), grid, values))
    return description
