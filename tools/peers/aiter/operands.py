"""Random operands for AITER's GEMMs in the layouts that they read, and the product in float64."""

from collections.abc import Callable

import numpy as np

from ..description import Buffer, round_up
from ..formats import (
    E8M0_BIAS,
    SPACING,
    Codes,
    Reals,
    encode,
    expect,
    native_format,
    random_mx,
    random_narrow,
    rounded,
    summation_error,
)
from .gemm import FP8_BLOCK, INT8_ROW_PADDING, MX_ROW_PADDING
from .rows import Row

Buffers = dict[str, Buffer]
# The values of A and B with their scales applied, and of the bias.
Operands = tuple[Reals, Reals, Reals]


def preshuffle(weights: bytes, rows: int) -> bytes:
    """Makes each block of 16 rows by 16 bytes contiguous."""
    return np.frombuffer(weights, np.uint8).reshape(rows // 16, 16, -1, 16).swapaxes(1, 2).tobytes()


def shuffle_scales(scales: Codes) -> bytes:
    """Gives each lane a dword for 32 rows by 8 scales: rows r and r + 16, scales s and s + 4."""
    rows, columns = scales.shape
    padded = np.full((round_up(rows, MX_ROW_PADDING), round_up(columns, 8)), E8M0_BIAS, np.uint8)
    padded[:rows, :columns] = scales
    return padded.reshape(len(padded) // 32, 2, 16, -1, 2, 4).transpose(0, 3, 5, 2, 4, 1).tobytes()


def give(buffers: Buffers, name: str, values: Reals, element: str) -> Reals:
    buffers[name].contents = encode(values, element)
    return rounded(values, element)


def bf16_operands(random: np.random.Generator, row: Row, buffers: Buffers) -> Operands:
    a = give(buffers, "a", random.normal(size=(row.m, row.k)), "bf16")
    b = give(buffers, "b", random.normal(size=(row.n, row.k)), "bf16")
    if "bias" not in buffers:
        return a, b, np.zeros(row.n)
    return a, b, give(buffers, "bias", random.normal(0, 10, row.n), "bf16")


def int8_operands(random: np.random.Generator, row: Row, buffers: Buffers) -> Operands:
    a = give(buffers, "a", random.uniform(-128, 128, (row.m, row.k + INT8_ROW_PADDING)), "i8")
    b = give(buffers, "b", random.uniform(-128, 128, (row.n, row.k)), "i8")
    a_scale = give(buffers, "a_scale", random.uniform(0.01, 0.02, (row.m, 1)), "f32")
    b_scale = give(buffers, "b_scale", random.uniform(0.01, 0.02, (row.n, 1)), "f32")
    bias = give(buffers, "bias", random.normal(0, 10, row.n), "f32")
    return a[:, : row.k] * a_scale, b * b_scale, bias


def fp8_blockscale_operands(random: np.random.Generator, row: Row, buffers: Buffers) -> Operands:
    a_codes, a = random_narrow(random, (row.m, row.k), native_format(row.arch, "fp8"))
    b_codes, b = random_narrow(random, (row.n, row.k), native_format(row.arch, "fp8"))
    buffers["a"].contents, buffers["b"].contents = a_codes.tobytes(), b_codes.tobytes()
    n_blocks, k_blocks = row.n // FP8_BLOCK, row.k // FP8_BLOCK
    a_scale = give(buffers, "a_scale", random.uniform(0.5, 2, (k_blocks, row.m)), "f32").T
    b_scale = give(buffers, "b_scale", random.uniform(0.5, 2, (n_blocks, k_blocks)), "f32")
    a *= a_scale.repeat(FP8_BLOCK, 1)
    b *= b_scale.repeat(FP8_BLOCK, 0).repeat(FP8_BLOCK, 1)
    return a, b, np.zeros(row.n)


def mxfp4_operands(random: np.random.Generator, row: Row, buffers: Buffers) -> Operands:
    values = {}
    for name, rows in ("a", row.m), ("b", row.n):
        codes, scales, values[name] = random_mx(random, (rows, row.k), "e2m1")
        buffers[name].contents = codes.tobytes()
        buffers[f"{name}_scale"].contents = shuffle_scales(scales)
    return values["a"], values["b"], np.zeros(row.n)


OPERANDS: dict[str, Callable[[np.random.Generator, Row, Buffers], Operands]] = {
    "bf16": bf16_operands,
    "int8": int8_operands,
    "fp8_blockscale": fp8_blockscale_operands,
    "mxfp4": mxfp4_operands,
}


def expect_product(row: Row, is_preshuffled: bool, buffers: Buffers) -> None:
    a, b, bias = OPERANDS[row.dtype](np.random.default_rng(0), row, buffers)
    if is_preshuffled:
        buffers["b"].contents = preshuffle(buffers["b"].contents or b"", row.n)
    product, out = a @ b.T + bias, row.extra.get("out", "bf16")
    # Each split is rounded to the output type before it is added, and so is each running sum.
    splits = max(row.number("split_k", 1), 1 << row.number("log2_split_k", 0))
    split_error = (splits - 1) * SPACING[out] * float(np.abs(product).max())
    expect(buffers["c"], product, out, summation_error(a, b) + split_error)
    # Without the tuner's spare rows, any store past the last row is an error.
    buffers["c"].size = len(encode(product, out))
