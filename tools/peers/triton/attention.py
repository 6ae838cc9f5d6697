"""Tunable Triton attention, forward only, with an online softmax."""

import math
from dataclasses import dataclass

import triton
import triton.language as tl

from ..attention import Attention
from ..description import Buffer, Description, PeerError, ceil_div
from .compiler import INT32_MAX, Options, Tensor, compile_call
from .gemm import consecutive_on_each_xcd


@dataclass(frozen=True)
class AttentionConfig(Options):
    stages: int = 1
    mfma_edge: int = 32
    tile_queries: int = 128
    tile_keys: int = 64
    xcds: int = 8  # each gets whole heads; 1 turns the remapping off


@triton.jit
def attend(
    q_values: tl.tensor,
    k_tile: tl.tensor,
    v_tile: tl.tensor,
    sums: tl.tensor,
    largest: tl.tensor,
    total: tl.tensor,
    first: tl.tensor,
    end: tl.tensor,
    visible: tl.tensor,
    key_stride: tl.tensor,
    log2_scale: tl.tensor,
    TILE_KEYS: tl.constexpr,
    MASKED: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Takes in the keys from `first` to `end`. Each query sees the first `visible` keys."""
    k_tile += first * key_stride
    v_tile += first * key_stride
    # Counting from `first` makes Triton 3.6 drop the wrap-around of its LDS buffers' index.
    for step in range(tl.cdiv(end - first, TILE_KEYS)):
        positions = first + step * TILE_KEYS + tl.arange(0, TILE_KEYS)
        if MASKED:
            scores = tl.dot(q_values, tl.load(k_tile, positions[None, :] < end, 0.0))
            scores = tl.where(positions[None, :] < visible[:, None], scores, -float("inf"))
            v_values = tl.load(v_tile, positions[:, None] < end, 0.0)
        else:
            scores = tl.dot(q_values, tl.load(k_tile))
            v_values = tl.load(v_tile)
        new_largest = tl.maximum(largest, tl.max(scores, 1) * log2_scale)
        weights = tl.exp2(scores * log2_scale - new_largest[:, None])
        shrink = tl.exp2(largest - new_largest)
        total = total * shrink + tl.sum(weights, 1)
        sums = tl.dot(weights.to(v_values.dtype), v_values, sums * shrink[:, None])
        largest = new_largest
        k_tile += TILE_KEYS * key_stride
        v_tile += TILE_KEYS * key_stride
    return sums, largest, total


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    o: tl.tensor,
    batch: tl.tensor,
    queries: tl.tensor,
    keys: tl.tensor,
    log2_scale: tl.tensor,
    HEADS: tl.constexpr,
    KV_HEADS: tl.constexpr,
    HEAD_SIZE: tl.constexpr,
    CAUSAL: tl.constexpr,
    TILE_QUERIES: tl.constexpr,
    TILE_KEYS: tl.constexpr,
    WHOLE_STEPS: tl.constexpr,
    XCDS: tl.constexpr,
) -> None:
    tl.assume(queries > 0)
    tl.assume(keys > 0)
    tiles = tl.cdiv(queries, TILE_QUERIES)
    index = tl.program_id(0)
    if XCDS > 1:
        index = consecutive_on_each_xcd(index, batch * HEADS * tiles, XCDS)
    # Under a causal mask the last queries take longest, so they start first.
    top = (tiles - 1 - index % tiles) * TILE_QUERIES
    sequence, head = index // tiles // HEADS, index // tiles % HEADS
    rows, elements = top + tl.arange(0, TILE_QUERIES), tl.arange(0, HEAD_SIZE)
    q_rows = ((sequence * queries + rows) * HEADS + head) * HEAD_SIZE
    q_offsets, inside = q_rows[:, None] + elements[None, :], rows[:, None] < queries
    q_values = tl.load(q + q_offsets, inside, 0.0)
    positions = sequence * keys + tl.arange(0, TILE_KEYS)
    kv_rows = (positions * KV_HEADS + head // (HEADS // KV_HEADS)) * HEAD_SIZE
    k_tile = k + (kv_rows[None, :] + elements[:, None])
    v_tile = v + (kv_rows[:, None] + elements[None, :])

    if CAUSAL:
        visible = tl.minimum(rows + 1 + keys - queries, keys)
        seen_by_all = top + 1 + keys - queries
        end = tl.minimum(top + TILE_QUERIES + keys - queries, keys)
    else:
        visible = tl.full((TILE_QUERIES,), keys, tl.int32)
        seen_by_all = keys
        end = keys
    unmasked = seen_by_all // TILE_KEYS * TILE_KEYS
    sums = tl.zeros((TILE_QUERIES, HEAD_SIZE), tl.float32)
    largest = tl.full((TILE_QUERIES,), -float("inf"), tl.float32)
    total = tl.zeros((TILE_QUERIES,), tl.float32)
    for part in tl.static_range(1 if WHOLE_STEPS and not CAUSAL else 2):
        sums, largest, total = attend(
            q_values,
            k_tile,
            v_tile,
            sums,
            largest,
            total,
            unmasked if part else 0,
            end if part else unmasked,
            visible,
            KV_HEADS * HEAD_SIZE,
            log2_scale,
            TILE_KEYS,
            MASKED=part,
        )
    tl.store(o + q_offsets, (sums * (1 / total)[:, None]).to(o.dtype.element_ty), inside)


def describe_attention(arch: str, shape: Attention, config: AttentionConfig) -> Description:
    """Raises PeerError for a configuration that cannot run. Every buffer holds zeros."""
    if min(config.tile_queries, config.tile_keys, config.xcds) < 1:
        raise PeerError("sizes and counts must be positive")
    if max(shape.q_elements, shape.kv_elements) > INT32_MAX:
        raise PeerError("this program takes tensors of fewer than 2^31 elements")
    tensors = [Tensor(name, shape.type, shape.q_elements) for name in "qo"]
    tensors += [Tensor(name, shape.type, shape.kv_elements) for name in "kv"]
    values: dict[str, Tensor | int | float] = {
        **{tensor.buffer: tensor for tensor in tensors},
        "batch": shape.batch,
        "queries": shape.queries,
        "keys": shape.keys,
        "log2_scale": math.log2(math.e) / math.sqrt(shape.head_size),
        "HEADS": shape.heads,
        "KV_HEADS": shape.kv_heads,
        "HEAD_SIZE": shape.head_size,
        "CAUSAL": shape.causal,
        "TILE_QUERIES": config.tile_queries,
        "TILE_KEYS": config.tile_keys,
        "WHOLE_STEPS": shape.keys % config.tile_keys == 0,
        "XCDS": config.xcds,
    }
    grid = [shape.batch * shape.heads * ceil_div(shape.queries, config.tile_queries)]
    return Description(
        target=arch,
        flops=2 * shape.product_flops,
        comment=f"Triton {triton.__version__}: {shape}, {config}",
        buffers={tensor.buffer: Buffer(tensor.size) for tensor in tensors},
        steps=[compile_call(attention, arch, config, grid, values)],
    )
