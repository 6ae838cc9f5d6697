"""The jobs that are timed: a spec, random inputs, and PyTorch's ways of doing the same."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from tools.measure.stopwatch import COPIES, Work

HIDDEN, INTERMEDIATE, TOKENS = 4096, 14336, 4096  # of Llama-3-8B
DECODE_N, DECODE_K, GROUP = 28672, 8192, 128
DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


class Contest(NamedTuple):
    spec: str
    inputs: list[dict[str, Any]]  # a set for each copy
    flops: float
    peers: dict[str, Work]  # the first also gives the answer that ours must agree with


def _normal(*shape: int, scale: float = 1, dtype: Any = torch.bfloat16) -> Any:
    return (torch.randn(shape, device="cuda") * scale).to(dtype)


def _contest(
    spec: str, make: Callable[[], dict[str, Any]], flops: float, **peers: Callable[..., Any]
) -> Contest:
    inputs = [make() for _ in range(COPIES)]

    def work(peer: Callable[..., Any], copy: int) -> Any:
        return peer(**inputs[copy])

    return Contest(spec, inputs, flops, {name: partial(work, peer) for name, peer in peers.items()})


def gemm(m: int, n: int, k: int, kind: str = "bf16") -> Contest:
    return _contest(
        f"in a {kind}[m,k]; in b {kind}[n,k]; out d {kind}[m,n] = dot(a, b)",
        lambda: {"a": _normal(m, k, dtype=DTYPES[kind]), "b": _normal(n, k, dtype=DTYPES[kind])},
        2 * m * n * k,
        cublas=lambda a, b: a @ b.T,
    )


def fp8(size: int) -> Contest:
    def make() -> dict[str, Any]:
        codes = {name: _normal(size, size, dtype=torch.float8_e4m3fn) for name in ("a", "b")}
        return codes | {name: torch.rand(size, device="cuda") + 0.5 for name in ("sa", "sb")}

    def scaled_mm(a: Any, b: Any, sa: Any, sb: Any, fast: bool) -> Any:
        return torch._scaled_mm(
            a, b.T, sa[:, None], sb[None], out_dtype=torch.bfloat16, use_fast_accum=fast
        )

    return _contest(
        "in a e4m3[m,k]; in b e4m3[n,k]; in sa f32[m]; in sb f32[n]\n"
        "out d bf16[m,n] = dot(a, b)*sa*sb",
        make,
        2 * size**3,
        scaled_mm=partial(scaled_mm, fast=False),
        scaled_mm_fast_accum=partial(scaled_mm, fast=True),
    )


def block_scales(size: int) -> Contest:
    def make() -> dict[str, Any]:
        codes = {name: _normal(size, size, dtype=torch.float8_e4m3fn) for name in ("a", "b")}
        groups = size // GROUP
        sa, sb = (torch.rand(groups, lines, device="cuda") + 0.5 for lines in (size, groups))
        return codes | {"sa": sa, "sb": sb}

    return _contest(
        "in a e4m3[m,k]; in sa f32[k/128,m]; in b e4m3[n,k]; in sb f32[n/128,k/128]\n"
        "out d bf16[m,n] = dot(a*sa, b*sb)",
        make,
        2 * size**3,
        scaled_mm=lambda a, b, sa, sb: torch._scaled_mm(
            a, b.T, sa.T, sb.T, out_dtype=torch.bfloat16
        ),
    )


def _weight() -> Any:
    return _normal(INTERMEDIATE, HIDDEN, scale=HIDDEN**-0.5)


def swiglu() -> Contest:
    def eager(a: Any, gate: Any, up: Any) -> Any:
        return functional.silu(a @ gate.T) * (a @ up.T)

    return _contest(
        "in a bf16[m,k]; in gate bf16[n,k]; in up bf16[n,k]\n"
        "out d bf16[m,n] = silu(dot(a, gate)) * dot(a, up)",
        lambda: {"a": _normal(TOKENS, HIDDEN), "gate": _weight(), "up": _weight()},
        4 * TOKENS * INTERMEDIATE * HIDDEN,
        eager=eager,
        compiled=torch.compile(eager),
    )


def linear_gelu() -> Contest:
    def make() -> dict[str, Any]:
        others = {"bias": _normal(INTERMEDIATE), "residual": _normal(TOKENS, INTERMEDIATE)}
        return {"a": _normal(TOKENS, HIDDEN), "b": _weight()} | others

    def eager(a: Any, b: Any, bias: Any, residual: Any) -> Any:
        return functional.gelu(functional.linear(a, b, bias)) + residual

    return _contest(
        "in a bf16[m,k]; in b bf16[n,k]; in bias bf16[n]; in residual bf16[m,n]\n"
        "out d bf16[m,n] = gelu(dot(a, b) + bias) + residual",
        make,
        2 * TOKENS * INTERMEDIATE * HIDDEN,
        eager=eager,
        compiled=torch.compile(eager),
    )


def _pack(codes: Any) -> Any:
    return codes[:, ::2] | codes[:, 1::2] << 4


def _nibbles(*shape: int) -> Any:
    return torch.randint(16, shape, device="cuda", dtype=torch.uint8)


def four_bits(m: int, half: str) -> Contest:
    """cuBLAS multiplies the same weights, dequantised beforehand."""
    dtype = DTYPES[half]
    inputs, dense, tiled = [], [], []
    for _ in range(COPIES):
        a = _normal(m, DECODE_K, dtype=dtype)
        codes, zeros = _nibbles(DECODE_N, DECODE_K), _nibbles(DECODE_K // GROUP, DECODE_N)
        scales = (torch.rand(DECODE_N, DECODE_K // GROUP, device="cuda") + 0.5) / 500
        inputs.append({"a": a, "w": _pack(codes), "z": _pack(zeros), "s": scales.to(dtype)})
        centred = codes.view(DECODE_N, -1, GROUP).float() - zeros.T[..., None]
        dense.append((a.bfloat16(), (centred * scales[..., None]).bfloat16().flatten(1).T))
        # PyTorch wants the first code in the high bits, and computes (code - 8)*scale + offset.
        constants = torch.stack([scales.T, (8 - zeros.float()) * scales.T], -1).bfloat16()
        weight = torch._convert_weight_to_int4pack(codes[:, ::2] << 4 | codes[:, 1::2], 8)
        tiled.append((a.bfloat16(), weight, GROUP, constants.contiguous()))
    return Contest(
        f"in a {half}[m,k]; in w u4[n,k]; in z u4[k/128,n]; in s {half}[n,k/128]\n"
        f"out d {half}[m,n] = dot(a, (w - z)*s)",
        inputs,
        2 * m * DECODE_N * DECODE_K,
        {
            "cublas_bf16": lambda copy: torch.mm(*dense[copy]),
            "torch_int4": lambda copy: torch._weight_int4pack_mm(*tiled[copy]),
        },
    )


def mxfp4_weights(m: int) -> Contest:
    sizes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], device="cuda")
    values = torch.cat([sizes, -sizes])
    inputs, dense = [], []
    for _ in range(COPIES):
        a, codes = _normal(m, DECODE_K), _nibbles(DECODE_N, DECODE_K)
        exponents = _nibbles(DECODE_N, DECODE_K // 32) // 4 + 120
        inputs.append({"a": a, "w": _pack(codes), "s": exponents})
        weight = values[codes.int()].view(DECODE_N, -1, 32) * 2 ** (exponents[..., None] - 127.0)
        dense.append((a, weight.bfloat16().flatten(1).T))
    return Contest(
        "in a bf16[m,k]; in w e2m1[n,k]; in s e8m0[n,k/32]; out d bf16[m,n] = dot(a, w*s)",
        inputs,
        2 * m * DECODE_N * DECODE_K,
        {"cublas_bf16": lambda copy: torch.mm(*dense[copy])},
    )


def attention(causal: bool) -> Contest:
    batch, heads, length, depth = shape = 4, 32, 4096, 128

    def with_backend(backend: Any, q: Any, k: Any, v: Any) -> Any:
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    options = ", causal=top_left" if causal else ""
    return _contest(
        "in q bf16[batch,h,sq,d]; in k bf16[batch,h,sk,d]; in v bf16[batch,h,sk,d]\n"
        f"out o bf16[batch,h,sq,d] = attention(q, k, v{options}); size d=128",
        lambda: {name: _normal(*shape) for name in "qkv"},
        (2 if causal else 4) * batch * heads * length**2 * depth,
        flash=partial(with_backend, SDPBackend.FLASH_ATTENTION),
        cudnn=partial(with_backend, SDPBackend.CUDNN_ATTENTION),
    )


def paged_decode() -> Contest:
    """Our pages are shuffled, and the peers have the same keys in one piece."""
    batch, heads, group, length, depth, slots = 32, 32, 4, 4096, 128, 16
    inputs, whole = [], []
    for _ in range(COPIES):
        q = _normal(batch, 1, heads, depth)
        k, v = (_normal(batch * length // slots, slots, heads // group, depth) for _ in "kv")
        table = torch.randperm(len(k), device="cuda", dtype=torch.int32).view(batch, -1)
        inputs.append({"q": q, "k": k, "v": v, "table": table})
        in_order = (q, k[table].flatten(1, 2), v[table].flatten(1, 2))
        whole.append([each.transpose(1, 2) for each in in_order])

    def with_backend(backend: Any, copy: int) -> Any:
        with sdpa_kernel(backend):
            o = functional.scaled_dot_product_attention(*whole[copy], enable_gqa=True)
        return o.transpose(1, 2)

    return Contest(
        "in q bf16[batch,sq,h,d]; in k bf16[page,slot,h/4,d]; in v bf16[page,slot,h/4,d]\n"
        "in table i32[batch,sk/16]; size d=128 slot=16\n"
        "out o bf16[batch,sq,h,d] = attention(q, k, v, pages=table)",
        inputs,
        4 * batch * heads * length * depth,
        {
            "flash": partial(with_backend, SDPBackend.FLASH_ATTENTION),
            "cudnn": partial(with_backend, SDPBackend.CUDNN_ATTENTION),
        },
    )


CONTESTS: dict[str, Callable[[], Contest]] = {
    "bf16-4096": partial(gemm, 4096, 4096, 4096),
    "bf16-8192": partial(gemm, 8192, 8192, 8192),
    "f32-4096": partial(gemm, 4096, 4096, 4096, "f32"),
    "fp8-4096": partial(fp8, 4096),
    "fp8-8192": partial(fp8, 8192),
    "fp8-blocks-4096": partial(block_scales, 4096),
    "decode-bf16-1": partial(gemm, 1, DECODE_N, DECODE_K),
    "decode-bf16-16": partial(gemm, 16, DECODE_N, DECODE_K),
    "decode-4bit-bf16-1": partial(four_bits, 1, "bf16"),
    "decode-4bit-bf16-16": partial(four_bits, 16, "bf16"),
    "decode-4bit-f16-1": partial(four_bits, 1, "f16"),
    "decode-4bit-f16-16": partial(four_bits, 16, "f16"),
    "decode-mxfp4-16": partial(mxfp4_weights, 16),
    "attention": partial(attention, False),
    "attention-causal": partial(attention, True),
    "attention-paged": paged_decode,
    "swiglu": swiglu,
    "linear-gelu": linear_gelu,
}
