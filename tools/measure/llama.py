"""Checks a Llama-style decoder layer of wavetile's kernels against PyTorch's.

Under torchrun each rank checks its own inputs, and all of them share the cache.
"""

import argparse
import os
import sys
from typing import Any, NamedTuple

import torch
import wavetile
from torch.nn import functional

from tools.measure.stopwatch import time_in_turn

DEPTH, GROUP, EPSILON = 128, 4, 1e-5  # of a head; queries' heads for each of the keys'

# The second norm costs no kernel: `mix` sums the squares, and `gated` divides by their root.
SPECS = f"""
kernel project
in  x bf16[m,k]; in w bf16[n,k]
out y bf16[m,n] = dot(x, w)

kernel attend
in  q bf16[sq,h,d]; in k bf16[sk,h/{GROUP},d]; in v bf16[sk,h/{GROUP},d]
out o bf16[sq,h,d] = attention(q, k, v, causal=bottom_right)
size d={DEPTH}

kernel mix
in  o bf16[m,k]; in w bf16[n,k]; in x bf16[m,n]; in gain bf16[n]
let sum = dot(o, w) + x
out y       bf16[m,n] = sum
out gained  bf16[m,n] = sum*gain
out squares f32[m]    = reduce_sum(sum*sum)

kernel gated
in  x bf16[m,k]; in gate bf16[n,k]; in up bf16[n,k]; in squares f32[m]; in width f32
let norm = rsqrt(squares/width + {EPSILON})
out y bf16[m,n] = silu(dot(x, gate)*norm) * dot(x, up)*norm

kernel down
in  x bf16[m,k]; in w bf16[n,k]; in residual bf16[m,n]
out y bf16[m,n] = dot(x, w) + residual
"""


class Weights(NamedTuple):
    first_gain: Any
    qkv: Any
    out: Any
    second_gain: Any
    gate: Any
    up: Any
    down: Any
    cos: Any
    sin: Any


def random_weights(tokens: int, hidden: int, device: str) -> Weights:
    def matrix(rows: int, columns: int) -> Any:
        return torch.randn(rows, columns, device=device) * columns**-0.5

    wide = hidden * 7 // 2
    rates = 500000 ** -(torch.arange(0, DEPTH, 2, device=device) / DEPTH)
    angles = torch.outer(torch.arange(tokens, device=device), rates).repeat(1, 2)[:, None]
    weights = Weights(
        first_gain=torch.rand(hidden, device=device) + 1,  # sharp enough for attention to matter
        qkv=matrix(hidden + 2 * hidden // GROUP, hidden),
        out=matrix(hidden, hidden),
        second_gain=torch.rand(hidden, device=device) + 0.5,
        gate=matrix(wide, hidden),
        up=matrix(wide, hidden),
        down=matrix(hidden, wide),
        cos=angles.cos(),
        sin=angles.sin(),
    )
    return Weights(*(each.bfloat16() for each in weights))


def norm(x: Any, gain: Any) -> Any:
    return functional.rms_norm(x, gain.shape, gain, EPSILON)


def split_and_rotate(qkv: Any, w: Weights) -> tuple[Any, Any, Any]:
    def rotate(x: Any) -> Any:
        low, high = x.chunk(2, -1)
        return x * w.cos + torch.cat([-high, low], -1) * w.sin

    heads = len(w.out) // DEPTH
    q, k, v = qkv.unflatten(1, (-1, DEPTH)).split([heads, heads // GROUP, heads // GROUP], 1)
    return rotate(q), rotate(k), v


def pytorch_layer(x: Any, w: Weights) -> Any:
    heads = split_and_rotate(norm(x, w.first_gain) @ w.qkv.T, w)
    q, k, v = (each.transpose(0, 1)[None] for each in heads)
    o = functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    x = x + o[0].transpose(0, 1).flatten(1) @ w.out.T
    y = norm(x, w.second_gain)
    return x + (functional.silu(y @ w.gate.T) * (y @ w.up.T)) @ w.down.T


class Layer:
    """The first norm and the rotation are PyTorch's, and the rest is five kernels."""

    def __init__(self, simulate: str | None) -> None:
        self.project, self.attend, self.mix, self.gated, self.down = (
            wavetile.Kernel(SPECS, name, simulate=simulate)
            for name in ("project", "attend", "mix", "gated", "down")
        )

    def __call__(self, x: Any, w: Weights) -> Any:
        q, k, v = split_and_rotate(self.project(x=norm(x, w.first_gain), w=w.qkv), w)
        o = self.attend(q=q, k=k, v=v).flatten(1)
        x, gained, squares = self.mix(o=o, w=w.out, x=x, gain=w.second_gain)
        y = self.gated(x=gained, gate=w.gate, up=w.up, squares=squares, width=x.shape[1])
        return self.down(x=y, w=w.down, residual=x)


def agrees(label: str, got: Any, x: Any, w: Weights) -> bool:
    """Ours may be half as far again from the float32 layer as PyTorch's own bf16 one is."""
    exact = pytorch_layer(x.float(), Weights(*(each.float() for each in w)))
    ours, theirs = (float((y - exact).norm() / exact.norm()) for y in (got, pytorch_layer(x, w)))
    is_right = ours < 1.5 * theirs
    verdict = "right" if is_right else "WRONG"
    print(f"{label}: {verdict}; the error is {ours:.4f}, and PyTorch's {theirs:.4f}", flush=True)
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.measure.llama", description=__doc__)
    parser.add_argument("--tokens", type=int, default=4096)
    parser.add_argument("--hidden", type=int, default=4096, help=f"a multiple of {DEPTH * GROUP}")
    parser.add_argument("--simulate", metavar="TARGET", help="check it eagerly, with no GPU")
    parser.add_argument("--time", action="store_true", help="also time both layers")
    arguments = parser.parse_args()
    if not arguments.simulate and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU; use --simulate gfx942 with small sizes")
    rank = int(os.environ.get("LOCAL_RANK", 0))
    device = "cpu" if arguments.simulate else "cuda"
    if device == "cuda":
        torch.cuda.set_device(rank % torch.cuda.device_count())

    torch.manual_seed(rank)
    layer, w = Layer(arguments.simulate), random_weights(arguments.tokens, arguments.hidden, device)
    x = torch.randn(arguments.tokens, arguments.hidden, device=device).bfloat16()
    results = [agrees(f"rank {rank}, eagerly", layer(x, w), x, w)]
    if device == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = layer(x, w)
        x.normal_()
        graph.replay()
        results.append(agrees(f"rank {rank}, replayed on new inputs", y, x, w))
    if device == "cuda" and arguments.time:
        works = {"wavetile": lambda _: layer(x, w), "PyTorch": lambda _: pytorch_layer(x, w)}
        for name, time in time_in_turn(works).items():
            print(f"{name}: {time.median_us:.0f} µs on an {torch.cuda.get_device_name()}")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
