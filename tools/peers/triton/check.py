"""Checks the Triton programs on the simulator against numpy."""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from ..attention import Attention
from ..attention_reference import AttentionReference
from ..checking import Cases, add_options, run_cases
from ..description import Description, Expectation
from ..formats import (
    SPACING,
    Reals,
    encode,
    expect,
    magnitudes,
    narrowed,
    native_format,
    random_mx,
    random_narrow,
    rounded,
    summation_error,
)
from .attention import AttentionConfig, describe_attention
from .convert import describe_conversion
from .gemm import Gemm, GemmConfig, describe_gemm
from .scaled_gemm import ScaledGemm, ScaledGemmConfig, describe_scaled_gemm

# Each input type with its output type, and the values in 128 bytes.
GEMM_TYPES = [("f16", "f16", 64), ("bf16", "bf16", 64), ("i8", "i32", 128), ("fp8", "f32", 128)]
OLDER_ARCHS, NEWER_ARCHS = ("gfx908", "gfx90a"), ("gfx942", "gfx950")
CONVERTED = 2048  # elements; with a ragged count Triton converts in software on gfx950
SCALED_FORMATS = [("e2m1", "e2m1"), ("e4m3", "e4m3"), ("e5m2", "e2m1"), ("e2m1", "e4m3")]


def random_matrix(
    random: np.random.Generator, size: tuple[int, int], element: str, arch: str
) -> tuple[bytes, Reals]:
    if element == "fp8":
        codes, values = random_narrow(random, size, native_format(arch, element))
        return codes.tobytes(), values
    if element == "i8":
        values = random.integers(-128, 128, size).astype(float)
    else:
        values = rounded(random.normal(size=size), element)
    return encode(values, element), values


def checked_gemm(arch: str, shape: Gemm, config: GemmConfig) -> Description:
    description, random = describe_gemm(arch, shape, config), np.random.default_rng(0)
    buffers = description.buffers
    b_size = (shape.n, shape.k) if shape.b_layout == "nk" else (shape.k, shape.n)
    buffers["a"].contents, a = random_matrix(random, (shape.m, shape.k), shape.type, arch)
    buffers["b"].contents, b = random_matrix(random, b_size, shape.type, arch)
    b = b if shape.b_layout == "nk" else b.T
    expect(buffers["c"], a @ b.T, shape.out, 0 if shape.type == "i8" else summation_error(a, b))
    return description


def checked_scaled_gemm(arch: str, shape: ScaledGemm, config: ScaledGemmConfig) -> Description:
    description, random = describe_scaled_gemm(arch, shape, config), np.random.default_rng(0)
    operands = []
    for name, rows, encoding in ("a", shape.m, shape.a_format), ("b", shape.n, shape.b_format):
        codes, scales, values = random_mx(random, (rows, shape.k), encoding)
        description.buffers[name].contents = codes.tobytes()
        description.buffers[f"{name}_scale"].contents = scales.tobytes()
        operands.append(values)
    a, b = operands
    expect(description.buffers["c"], a @ b.T, "f32", summation_error(a, b))
    return description


def checked_attention(arch: str, shape: Attention, config: AttentionConfig) -> Description:
    description = describe_attention(arch, shape, config)
    AttentionReference(shape, description).expect_output()
    return description


def checked_conversion(
    arch: str, types: tuple[str, str], given: bytes, expected: bytes
) -> Description:
    """Compares bytes, so that the sign of a zero counts."""
    description = describe_conversion(arch, *types, CONVERTED)
    description.buffers["x"].contents = given
    description.buffers["y"].fill = 0xFF
    description.buffers["y"].expectation = Expectation(expected, "u8")
    return description


def checked_widening(arch: str, narrow: str, wide: str) -> Description:
    """Of every finite value."""
    name = native_format(arch, narrow)
    values = np.resize(np.concatenate([magnitudes(name), -magnitudes(name)[1:]]), CONVERTED)
    given, expected = narrowed(values, name).tobytes(), encode(values, wide)
    return checked_conversion(arch, (narrow, wide), given, expected)


def checked_narrowing(arch: str, narrow: str, wide: str) -> Description:
    """Of every finite value, the ties between them, their neighbours, and some that overflow."""
    name = native_format(arch, narrow)
    table = magnitudes(name)
    exact = np.concatenate([table, (table[:-1] + table[1:]) / 2, table[-1:] * 1.125])
    near = np.concatenate([exact * (1 + step * SPACING[wide]) for step in (-1, 0, 1)])
    values = rounded(np.resize(np.concatenate([near, -near]), CONVERTED), wide)
    given, expected = encode(values, wide), narrowed(values, name).tobytes()
    return checked_conversion(arch, (wide, narrow), given, expected)


def gemm_cases(arch: str) -> Iterator[tuple[str, Gemm, GemmConfig]]:
    is_gfx950 = arch == "gfx950"
    for element, out, step in GEMM_TYPES:
        if element == "fp8" and arch in OLDER_ARCHS:
            continue
        for layout in ("nk", "kn"):
            for edge in (16, 32):
                yield (
                    f"{element}-{layout}-mfma{edge}",
                    Gemm(150, 208, 4 * step + 16, element, out, layout),
                    GemmConfig(tile_m=64, tile_n=64, tile_k=step, mfma_edge=edge, group_m=2),
                )
        yield (
            f"{element}-large-tile",
            Gemm(256, 512, 5 * step, element, out),
            GemmConfig(
                tile_m=256,
                tile_n=256,
                tile_k=step,
                warps=8,
                # With 8-bit types and kpack=2, Triton 3.6's ping-pong adds products twice.
                kpack=1 if is_gfx950 or step == 128 else 2,
                async_copy=is_gfx950,
            ),
        )
        yield (
            f"{element}-split-odd-sizes",
            Gemm(3, 77, 7 * step + 5, element, out),
            GemmConfig(tile_m=16, tile_n=64, tile_k=step, split_k=3, stream_b=True),
        )
    if arch in OLDER_ARCHS:
        return
    # Masked direct-to-LDS loads rely on zeros arriving from out of range.
    for layout in ("nk", "kn"):
        yield (
            f"bf16-{layout}-direct-to-lds",
            Gemm(150, 208, 5 * 64 + 16, b_layout=layout),
            GemmConfig(tile_m=64, tile_n=64, stages=3, async_copy=True),
        )
    yield (
        "f16-ping-pong",
        Gemm(256, 256, 7 * 32, "f16", "f16"),
        GemmConfig(
            tile_m=256, tile_n=256, tile_k=32, warps=8, stages=2 + is_gfx950, async_copy=is_gfx950
        ),
    )


def attention_cases(arch: str) -> Iterator[tuple[str, Attention, AttentionConfig]]:
    yield "bf16", Attention(256, 256, heads=2), AttentionConfig()
    yield (
        "f16-causal-grouped",
        Attention(150, 211, 64, batch=2, heads=4, kv_heads=2, causal=True, type="f16"),
        AttentionConfig(tile_queries=64, mfma_edge=16),
    )
    yield (
        "bf16-pipelined",
        Attention(300, 300, causal=True),
        AttentionConfig(tile_queries=256, warps=8, stages=2, async_copy=arch == "gfx950"),
    )


def all_cases() -> Cases:
    cases = {}
    for arch in OLDER_ARCHS + NEWER_ARCHS:
        for name, gemm, config in gemm_cases(arch):
            cases[f"{arch}-gemm-{name}"] = partial(checked_gemm, arch, gemm, config)
        for name, shape, tiles in attention_cases(arch):
            cases[f"{arch}-attention-{name}"] = partial(checked_attention, arch, shape, tiles)
    for a_format, b_format in SCALED_FORMATS:
        for edge in (16, 32):
            cases[f"gfx950-scaled-{a_format}-{b_format}-mfma{edge}"] = partial(
                checked_scaled_gemm,
                "gfx950",
                ScaledGemm(128, 64, 768, a_format, b_format),
                ScaledGemmConfig(mfma_edge=edge),
            )
    for arch, narrow, wide in product(NEWER_ARCHS, ("fp8", "bf8"), ("f32", "f16", "bf16")):
        cases[f"{arch}-widen-{narrow}-{wide}"] = partial(checked_widening, arch, narrow, wide)
        cases[f"{arch}-narrow-{narrow}-{wide}"] = partial(checked_narrowing, arch, narrow, wide)
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    run_cases(all_cases(), parser.parse_args())


if __name__ == "__main__":
    main()
