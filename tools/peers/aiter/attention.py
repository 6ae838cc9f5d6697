"""The launches that AITER makes for its assembly attention kernels: bf16, heads of 128."""

import math
from pathlib import PurePosixPath

from ..attention import Attention
from ..description import Buffer, Clear, Description, Launch, PeerError, ceil_div
from .arguments import Values, lay_out
from .repository import Repository
from .rows import Row

HEAD_BYTES = 256
FORWARD_TILE = 256  # queries
BACKWARD_TILE = {"gfx942": 192, "gfx950": 256}  # keys
SHUFFLE_TILE = 64  # queries
SHUFFLE_KERNEL = "fmha_bwd_hd128_dq_shuffle"


def attention_shape(row: Row) -> Attention:
    if (row.dtype, row.k, row.extra.get("layout", "bshd")) != ("bf16", 128, "bshd"):
        raise PeerError("attention must be bf16, with k=128 and layout=bshd")
    heads = row.number("hq", 1)
    return Attention(
        queries=row.m,
        keys=row.n,
        batch=row.number("batch", 1),
        heads=heads,
        kv_heads=row.number("hkv", heads),
        causal=row.number("causal", 0) == 1,
    )


def strides(pattern: str, positions: int, heads: int, batch: str = "BAs") -> Values:
    """The byte strides of one tensor, under names made by filling in the pattern."""
    return {
        pattern.format("Hs"): HEAD_BYTES,
        pattern.format("Seqs"): heads * HEAD_BYTES,
        pattern.format(batch): positions * heads * HEAD_BYTES,
    }


def empty_description(row: Row, flops: int, sizes: dict[str, int]) -> Description:
    buffers = {name: Buffer(size) for name, size in sizes.items()}
    return Description(row.arch, flops, row.summary, row.cu_count, buffers)


def describe_forward(repository: Repository, row: Row) -> Description:
    shape = attention_shape(row)
    is_plain_order = shape.causal and (shape.heads % 8 != 0 or shape.queries > 16384)
    values: Values = {
        **{f"ptr_{name}": name for name in "qkvo"},
        "scalar": shape.head_size**-0.5,
        "s_seq_len": shape.queries,
        "s_kv_seq_len": shape.keys,
        "s_Ts": FORWARD_TILE * shape.heads * HEAD_BYTES,
        "s_gqa": shape.heads // shape.kv_heads,
        "s_opt": 3 if is_plain_order else 5,
        "s_qk_head_dim": shape.head_size,
        "s_v_head_dim": shape.head_size,
        "s_q_head_num": shape.heads,
        **strides("s_{}", shape.queries, shape.heads, "Bs"),
        **strides("s_o_{}", shape.queries, shape.heads, "Bs"),
        **strides("s_k_{}", shape.keys, shape.kv_heads, "Bs"),
        **strides("s_v_{}", shape.keys, shape.kv_heads, "Bs"),
    }
    code_object = repository.read(row.commit, row.code_object)
    source = repository.read_text(row.commit, "csrc/include/mha_fwd.h")
    arguments = lay_out(source, "fmha_fwd_v3_args", values, code_object)
    # Under a causal mask a workgroup takes a short tile and a long one.
    grid = [ceil_div(shape.queries, FORWARD_TILE * (1 + shape.causal)), shape.heads, shape.batch]
    sizes = dict.fromkeys("qo", 2 * shape.q_elements) | dict.fromkeys("kv", 2 * shape.kv_elements)
    description = empty_description(row, 2 * shape.product_flops, sizes)
    description.steps = [Launch(code_object, row.kernel, grid, [512], arguments)]
    return description


def sums_dq_in_f32(row: Row) -> bool:
    return row.extra.get("dq_atomics") == "f32"


def backward_values(shape: Attention, tile: int, dq: str) -> Values:
    """The members of both chips' structs."""
    return {
        **{f"ptr_{name}": name for name in ("q", "k", "v", "do", "dk", "dv", "lse")},
        "ptr_dq": dq,
        "ptr_d": "delta",
        "scalar": shape.head_size**-0.5,
        "log2e": math.log2(math.e),
        "Ts": tile * shape.kv_heads * HEAD_BYTES,
        "ratio": shape.heads // shape.kv_heads,
        "seq_len": shape.queries,
        "seqlen_q": shape.queries,
        "seqlen_k": shape.keys,
        "max_seqlen_dq": shape.queries,
        "head_dim_q": shape.head_size,
        "nhead_q": shape.heads,
        "Hs_lsed": 4 * shape.queries,
        "Seqs_dkv": shape.heads * HEAD_BYTES,
        **strides("{}", shape.queries, shape.heads),
        **strides("{}_q", shape.queries, shape.heads),
        **strides("{}_do", shape.queries, shape.heads),
        **strides("{}_kv", shape.keys, shape.kv_heads),
        **strides("{}_k", shape.keys, shape.kv_heads),
        **strides("{}_v", shape.keys, shape.kv_heads),
        **strides("{}_dk", shape.keys, shape.heads),
        **strides("{}_dv", shape.keys, shape.heads),
    }


def shuffle_launch(repository: Repository, row: Row, shape: Attention) -> Launch:
    """gfx950 sums a bf16 dq in an order of its own, which this kernel undoes."""
    values: Values = {
        "ptr_dq_acc": "dq_sums",
        "ptr_dq": "dq",
        "Ts": SHUFFLE_TILE * shape.heads * HEAD_BYTES,
        "Seqs_dq_acc": HEAD_BYTES,
        "Hs_dq_acc": shape.queries * HEAD_BYTES,
        "BAs_dq_acc": shape.heads * shape.queries * HEAD_BYTES,
        **strides("{}_dq", shape.queries, shape.heads),
        "seqlen_q": shape.queries,
        "max_seqlen_dq": shape.queries,
        "head_dim": shape.head_size,
    }
    path = PurePosixPath(row.code_object).with_name(SHUFFLE_KERNEL.removeprefix("fmha_") + ".co")
    code_object = repository.read(row.commit, str(path))
    source = repository.read_text(row.commit, "csrc/include/mha_bwd.h")
    arguments = lay_out(source, "fmha_bwd_dq_shuffle_args", values, code_object)
    entry = f"_ZN5aiter{len(SHUFFLE_KERNEL)}{SHUFFLE_KERNEL}E"
    grid = [ceil_div(shape.queries, SHUFFLE_TILE), shape.heads, shape.batch]
    return Launch(code_object, entry, grid, [256], arguments)


def describe_backward(repository: Repository, row: Row) -> Description:
    """Only the assembly steps. The rest of AITER's call is C++ that would have to be compiled.

    So delta, the row sums of do * o, is an input; dk and dv have a head for each query head; and
    with f32 atomics dq stays f32, as [batch, head, position, element].
    """
    shape = attention_shape(row)
    if row.arch not in BACKWARD_TILE:
        raise PeerError(f"arch is {row.arch!r}; it must be {' or '.join(BACKWARD_TILE)}")
    if shape.causal or shape.keys != shape.queries or shape.keys % 64:
        raise PeerError("backward attention needs no mask and m = n, a multiple of 64")
    tile, is_gfx950 = BACKWARD_TILE[row.arch], row.arch == "gfx950"
    dq = "dq_sums" if is_gfx950 and not sums_dq_in_f32(row) else "dq"
    sizes = {
        **dict.fromkeys(("q", "do", "dk", "dv", "dq"), 2 * shape.q_elements),
        **dict.fromkeys("kv", 2 * shape.kv_elements),
        **dict.fromkeys(("lse", "delta"), 4 * shape.q_elements // shape.head_size),
        dq: (4 if sums_dq_in_f32(row) else 2) * shape.q_elements,
    }
    code_object = repository.read(row.commit, row.code_object)
    source = repository.read_text(
        row.commit, row.launcher if is_gfx950 else "csrc/include/mha_bwd.h"
    )
    struct = "fmha_bwd_v3_args_gfx950" if is_gfx950 else "fmha_bwd_v3_args"
    arguments = lay_out(source, struct, backward_values(shape, tile, dq), code_object)
    grid = [ceil_div(shape.keys, tile), shape.heads, shape.batch]
    description = empty_description(row, 5 * shape.product_flops, sizes)
    description.steps = [Clear(dq), Launch(code_object, row.kernel, grid, [256], arguments)]
    if dq != "dq":
        description.steps.append(shuffle_launch(repository, row, shape))
    return description
