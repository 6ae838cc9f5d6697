"""Checks the Triton programs on the simulator against numpy."""

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..attention import Attention
from ..attention_reference import AttentionReference
from ..checking import Cases, add_options, run_cases
from ..description import Description
from ..formats import (
    Reals,
    encode,
    expect,
    native_fp8,
    random_mx,
    random_narrow,
    rounded,
    summation_error,
)
from .attention import AttentionConfig, describe_attention
from .gemm import Gemm, GemmConfig, describe_gemm
from .scaled_gemm import ScaledGemm, ScaledGemmConfig, describe_scaled_gemm

# Each input type with its output type, and the values in 128 bytes.
GEMM_TYPES = [("f16", "f16", 64), ("bf16", "bf16", 64), ("i8", "i32", 128), ("fp8", "f32", 128)]
OLDER_ARCHS = ("gfx908", "gfx90a")
SCALED_FORMATS = [("e2m1", "e2m1"), ("e4m3", "e4m3"), ("e5m2", "e2m1"), ("e2m1", "e4m3")]


def random_matrix(
    random: np.random.Generator, size: tuple[int, int], element: str, arch: str
) -> tuple[bytes, Reals]:
    if element == "fp8":
        codes, values = random_narrow(random, size, native_fp8(arch))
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
    for arch in (*OLDER_ARCHS, "gfx942", "gfx950"):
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
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    run_cases(all_cases(), parser.parse_args())


if __name__ == "__main__":
    main()
