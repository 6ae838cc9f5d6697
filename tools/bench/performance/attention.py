"""The tables of attention."""

from itertools import product

from ...peers.tables import read_table
from .figures import AIM_HEADING, ARCHS, BENCH, beside_aim, table
from .runs import Bench, BenchError, Case

TOKENS, HEADS = 8192, 32
PAGED = (
    "in q bf16[batch,sq,h,d]; in k bf16[page,slot,h/4,d]; in v bf16[page,slot,h/4,d]; "
    "in table i32[batch,sk/16]; in len i32[batch]; size d=128 slot=16; "
    "out o bf16[batch,sq,h,d] = attention(q, k, v, pages=table, k_len=len, causal=bottom_right)"
)


def contiguous(kv_heads: int, causal: bool) -> str:
    heads = "h" if kv_heads == HEADS else f"h/{HEADS // kv_heads}"
    return (
        f"in q bf16[batch,sq,h,d]; in k bf16[batch,sk,{heads},d]; in v bf16[batch,sk,{heads},d]; "
        "size d=128; "
        f"out o bf16[batch,sq,h,d] = attention(q, k, v{', causal=bottom_right' * causal})"
    )


def peer_us(bench: Bench, peer: str, arch: str, kv_heads: int, causal: bool) -> float:
    wanted = {"peer": peer, "arch": arch, "kv_heads": str(kv_heads), "causal": str(int(causal))}
    for cells in read_table(BENCH / "attention-peers.csv"):
        if wanted.items() <= cells.items():
            return bench.peer_us(cells)
    raise BenchError(f"attention-peers.csv lacks {wanted}; run tools.peers.sweep.attention")


def prefill(bench: Bench) -> str:
    sizes, rows = f"batch=1,h={HEADS},sq={TOKENS},sk={TOKENS}", []
    for arch, kv_heads in product(ARCHS, (32, 8)):
        runs = bench.run_all(Case(arch, sizes, contiguous(kv_heads, x)) for x in (False, True))
        for causal, run in zip((False, True), runs, strict=True):
            peers = [peer_us(bench, peer, arch, kv_heads, causal) for peer in ("triton", "aiter")]
            mask = f"causal, {run.us / runs[0].us:.2f} of full" if causal else "full"
            rows.append(
                [arch, kv_heads, mask, run.plan, f"{run.tflops:.0f}"]
                + [f"{us:.1f}" for us in (run.us, *peers)]
                + [f"{run.us / us:.2f}" for us in peers]
            )
    heading = ["Target", "Heads of k", "Mask", "Plan", "TFLOP/s", "µs", "Triton µs", "AITER µs"]
    return table([*heading, "Over Triton", "Over AITER"], rows, bench.label(*ARCHS))


def decode(bench: Bench) -> str:
    problems = {
        "64 of 4,096 tokens": ("batch=64,sk=4096,page=16384", None),
        "1 of 131,072": ("batch=1,sk=131072,page=8192", None),
        "64 of 100 to 8,000, `sk` = 131,072": ("batch=64,sk=131072,page=32768", "len=100..8000"),
    }
    rows = []
    for name, (sizes, lengths) in problems.items():
        runs = bench.run_all(
            Case(arch, f"{sizes},sq=1,h={HEADS}", PAGED, lengths=lengths) for arch in ARCHS
        )
        cells = [name, f"{runs[0].operand_bytes / 1e6:.0f}"]
        for arch, run in zip(ARCHS, runs, strict=True):
            cells += beside_aim(arch, run, 0.8, 10)
        rows.append(cells)
    return table(["Sequences", "MB in use", *AIM_HEADING], rows, bench.label(*ARCHS))
