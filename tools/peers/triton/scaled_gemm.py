"""A Triton GEMM of MX operands: C[m,n] = A[m,k] B[n,k]^T with an E8M0 scale for each 32 along k."""

from dataclasses import dataclass

import triton
import triton.language as tl

from ..description import Buffer, Description, PeerError
from .compiler import Options, Tensor, compile_call

VALUES_PER_BYTE = {"e2m1": 2, "e4m3": 1, "e5m2": 1}


@dataclass(frozen=True)
class ScaledGemm:
    m: int
    n: int
    k: int
    a_format: str = "e2m1"
    b_format: str = "e2m1"


@dataclass(frozen=True)
class ScaledGemmConfig(Options):
    tile_m: int = 64
    tile_n: int = 64
    tile_k: int = 256


@triton.jit
def load_step(
    matrix: tl.tensor,
    rows: tl.tensor,
    k: tl.tensor,
    start: tl.tensor,
    TILE_K: tl.constexpr,
    PER_BYTE: tl.constexpr,
) -> tl.tensor:
    """The bytes that cover TILE_K positions of each row."""
    first = tl.multiple_of((rows * k + start) // PER_BYTE, TILE_K // PER_BYTE)
    return tl.load(matrix + (first[:, None] + tl.arange(0, TILE_K // PER_BYTE)[None, :]))


@triton.jit
def scaled_gemm(
    a: tl.tensor,
    b: tl.tensor,
    a_scale: tl.tensor,
    b_scale: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    A_FORMAT: tl.constexpr,
    B_FORMAT: tl.constexpr,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)
    sums = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, k, TILE_K):
        a_values = load_step(a, rows, k, start, TILE_K, 2 if A_FORMAT == "e2m1" else 1)
        b_values = load_step(b, columns, k, start, TILE_K, 2 if B_FORMAT == "e2m1" else 1)
        a_scales = load_step(a_scale, rows, k, start, TILE_K, 32)
        b_scales = load_step(b_scale, columns, k, start, TILE_K, 32)
        sums = tl.dot_scaled(a_values, a_scales, A_FORMAT, b_values.T, b_scales, B_FORMAT, sums)
    tl.store(c + (rows[:, None] * n + columns[None, :]), sums)


def describe_scaled_gemm(arch: str, shape: ScaledGemm, config: ScaledGemmConfig) -> Description:
    """It exists to check scaled MFMAs, so it takes only whole tiles. C is f32."""
    m, n, k = shape.m, shape.n, shape.k
    sizes, tile = (m, n, k), (config.tile_m, config.tile_n, config.tile_k)
    if any(min(size, edge) < 1 or size % edge for size, edge in zip(sizes, tile, strict=True)):
        raise PeerError(f"m, n and k must be positive multiples of the tile, {tile}")
    if not {shape.a_format, shape.b_format} <= VALUES_PER_BYTE.keys():
        raise PeerError(f"the formats are {', '.join(VALUES_PER_BYTE)}")
    tensors = [
        Tensor("a", "u8", m * k // VALUES_PER_BYTE[shape.a_format]),
        Tensor("b", "u8", n * k // VALUES_PER_BYTE[shape.b_format]),
        Tensor("a_scale", "u8", m * k // 32),
        Tensor("b_scale", "u8", n * k // 32),
        Tensor("c", "f32", m * n),
    ]
    values: dict[str, Tensor | int | str] = {
        **{tensor.buffer: tensor for tensor in tensors},
        "n": n,
        "k": k,
        "A_FORMAT": shape.a_format,
        "B_FORMAT": shape.b_format,
        "TILE_M": config.tile_m,
        "TILE_N": config.tile_n,
        "TILE_K": config.tile_k,
    }
    grid = [m // config.tile_m, n // config.tile_n]
    return Description(
        target=arch,
        flops=2 * m * n * k,
        comment=f"Triton {triton.__version__}: {shape}, {config}",
        buffers={tensor.buffer: Buffer(tensor.size) for tensor in tensors},
        steps=[compile_call(scaled_gemm, arch, config, grid, values)],
    )
