"""The launches that AITER's tuner makes for its assembly GEMMs, C[m,n] = A[m,k] B[n,k]^T."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..description import Buffer, Clear, Description, Launch, PeerError, ceil_div, round_up
from .arguments import Values, lay_out
from .repository import Repository
from .rows import Row

THREADS = 256
BF16_STEP = 64  # of k
BF16_MOST_SPLITS = 16
SEMAPHORES = 1024  # one for each tile of C
INT8_ROW_PADDING = 128  # the tuner leaves this many bytes after each row of A
FP8_BLOCK = 128
MX_BLOCK = 32
MX_ROW_PADDING = 256  # of the scales and of C


@dataclass(frozen=True)
class Kernel:
    tile_m: int
    tile_n: int
    can_split: bool
    is_preshuffled: bool

    @staticmethod
    def from_line(line: Mapping[str, str]) -> "Kernel":
        if not all(line.get(column, "").isdecimal() for column in ("tilem", "tilen")):
            raise PeerError(f"AITER's table gives no tile for {line['knlname']}")
        return Kernel(
            tile_m=int(line["tilem"]),
            tile_n=int(line["tilen"]),
            can_split=line.get("splitk") == "1",
            is_preshuffled=line.get("bpreshuffle") == "1",
        )

    @staticmethod
    def find(repository: Repository, row: Row) -> "Kernel":
        folder = PurePosixPath(row.code_object).parent
        for line in repository.kernel_lines(row.commit, folder):
            if line["knlname"] == row.kernel:
                return Kernel.from_line(line)
        raise PeerError(f"no table in {folder} lists {row.kernel} at commit {row.commit}")


@dataclass
class Call:
    buffer_bytes: dict[str, int]
    values: Values
    grid: list[int]
    clears_output: bool = False


def require_multiple(name: str, value: int, multiple: int) -> None:
    if value % multiple:
        raise PeerError(f"{name} is {value}, but this kernel needs a multiple of {multiple}")


def whole_step_splits(row: Row, kernel: Kernel, wanted: int, step: int) -> int:
    """Each split takes whole steps along k, which can leave fewer of them than were wanted."""
    if wanted > 1 and not kernel.can_split:
        raise PeerError(f"{row.kernel} cannot split k")
    return ceil_div(row.k, round_up(ceil_div(row.k, max(wanted, 1)), step))


def bf16_call(row: Row, kernel: Kernel) -> Call:
    """With split-K the first split clears C, and the others wait for it at a semaphore."""
    m, n, k = row.m, row.n, row.k
    require_multiple("k", k, BF16_STEP)
    require_multiple("n", n, kernel.tile_n)
    splits = max(1, min(row.number("split_k", 1), BF16_MOST_SPLITS, k // BF16_STEP))
    if (splits > 1) != kernel.can_split:
        raise PeerError(f"{row.kernel} cannot run with split_k={splits}")
    grid = [n // kernel.tile_n, ceil_div(m, kernel.tile_m), splits]
    if splits > 1 and grid[0] * grid[1] > SEMAPHORES:
        raise PeerError(f"split-K allows {SEMAPHORES} tiles, not {grid[0] * grid[1]}")
    out = row.extra.get("out", "bf16")
    if out not in ("bf16", "f32"):
        raise PeerError(f"out is {out!r}; it must be bf16 or f32")
    out_row_bytes = n * (4 if out == "f32" else 2)
    sizes = {"a": m * k * 2, "b": n * k * 2, "c": m * out_row_bytes}
    if splits > 1:
        sizes["semaphores"] = 4 * SEMAPHORES
    if row.number("bias", 0):
        sizes["bias"] = 2 * n
    values: Values = {
        "ptr_D": "c",
        "ptr_A": "a",
        "ptr_B": "b",
        "alpha": 1.0,
        "stride_D0": out_row_bytes,
        "stride_C0": out_row_bytes,
        "stride_A0": 2 * k,
        "stride_B0": 2 * k,
        "M": m,
        "N": n,
        "K": k,
        "splitk": splits,
        "is_out_b16": int(out == "bf16"),
        "ptr_Bias": "bias" if "bias" in sizes else None,
        "add_bias": int("bias" in sizes),
        "ptr_semaphore": "semaphores" if splits > 1 else None,
    }
    return Call(sizes, values, grid)


def byte_call(row: Row, kernel: Kernel, a_stride: int, scales: tuple[int, int]) -> Call:
    """What the int8 and fp8 kernels share. `scales` counts those of A and of B."""
    m, n, k = row.m, row.n, row.k
    require_multiple("k", k, 128)
    require_multiple("n", n, kernel.tile_n)
    splits = whole_step_splits(row, kernel, row.number("split_k", 1), 128)
    sizes = {
        "a": m * a_stride,
        "b": n * k,
        "c": m * n * 2,
        "a_scale": 4 * scales[0],
        "b_scale": 4 * scales[1],
        "bias": 4 * n,
    }
    values: Values = {
        "ptr_bias": "bias",
        "m": m,
        "n": n,
        "k": k,
        "lda": a_stride,
        "ldb": k,
        "ldc": 2 * n,
        "ks": splits,
    }
    grid = [n // kernel.tile_n * splits, ceil_div(m, kernel.tile_m)]
    return Call(sizes, values, grid, clears_output=splits > 1)


def int8_call(row: Row, kernel: Kernel) -> Call:
    call = byte_call(row, kernel, row.k + INT8_ROW_PADDING, (row.m, row.n))
    call.values = {
        **call.values,
        "ptr_c": "c",
        "ptr_a": "a",
        "ptr_b": "b",
        "ptr_sa": "a_scale",
        "ptr_sb": "b_scale",
    }
    return call


def fp8_blockscale_call(row: Row, kernel: Kernel) -> Call:
    n_blocks, k_blocks = row.n // FP8_BLOCK, row.k // FP8_BLOCK
    call = byte_call(row, kernel, row.k, (row.m * k_blocks, n_blocks * k_blocks))
    call.values = {
        **call.values,
        "ptr_C": "c",
        "ptr_A": "a",
        "ptr_B": "b",
        "ptr_a_scale": "a_scale",
        "ptr_b_scale": "b_scale",
        "scale_m": row.m,
        "scale_n": n_blocks,
        "scale_k": k_blocks,
    }
    return call


def mxfp4_call(row: Row, kernel: Kernel) -> Call:
    m, n, k = row.m, row.n, row.k
    require_multiple("k", k, MX_BLOCK)
    log2_splits = min(row.number("log2_split_k", 0), 31) if kernel.can_split else 0
    require_multiple("k", k, 1 << log2_splits)
    splits = whole_step_splits(row, kernel, 1 << log2_splits, 256)
    scale_stride = round_up(k // MX_BLOCK, 8)
    sizes = {
        "a": m * k // 2,
        "b": n * k // 2,
        "c": round_up(m, MX_ROW_PADDING) * n * 2,
        "a_scale": round_up(m, MX_ROW_PADDING) * scale_stride,
        "b_scale": round_up(n, MX_ROW_PADDING) * scale_stride,
    }
    values: Values = {
        "ptr_D": "c",
        "ptr_A": "a",
        "ptr_B": "b",
        "alpha": 1.0,
        "stride_C0": n,
        "stride_A0": k,
        "stride_B0": k,
        "M": m,
        "N": n,
        "K": k,
        "ptr_ScaleA": "a_scale",
        "ptr_ScaleB": "b_scale",
        "stride_ScaleA0": scale_stride,
        "stride_ScaleB0": scale_stride,
        "log2_k_split": log2_splits,
    }
    grid = [ceil_div(n, kernel.tile_n), ceil_div(m, kernel.tile_m), splits]
    return Call(sizes, values, grid, clears_output=log2_splits > 0)


FAMILIES: dict[str, Callable[[Row, Kernel], Call]] = {
    "bf16": bf16_call,
    "int8": int8_call,
    "fp8_blockscale": fp8_blockscale_call,
    "mxfp4": mxfp4_call,
}


def describe_gemm(repository: Repository, row: Row) -> Description:
    """Every buffer holds zeros, which is enough for timing."""
    if row.dtype not in FAMILIES:
        raise PeerError(f"dtype is {row.dtype!r}; the families are {', '.join(FAMILIES)}")
    code_object = repository.read(row.commit, row.code_object)
    call = FAMILIES[row.dtype](row, Kernel.find(repository, row))
    source = repository.read_text(row.commit, row.launcher)
    arguments = lay_out(source, "KernelArgs", call.values, code_object)
    launch = Launch(code_object, row.kernel, call.grid, [THREADS], arguments)
    return Description(
        target=row.arch,
        compute_units=row.cu_count,
        flops=2 * row.m * row.n * row.k,
        comment=row.summary,
        buffers={name: Buffer(size) for name, size in call.buffer_bytes.items()},
        steps=[Clear("c"), launch] if call.clears_output else [launch],
    )
