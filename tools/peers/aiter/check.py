"""Checks each AITER kernel of a table on the simulator against numpy."""

import argparse
import dataclasses
import sys
from functools import partial
from pathlib import Path, PurePosixPath

from ..attention_reference import AttentionReference
from ..checking import Cases, add_options, run_cases
from ..description import Description, PeerError
from ..tables import read_table
from .attention import attention_shape, sums_dq_in_f32
from .describe import describe
from .gemm import Kernel
from .operands import expect_product
from .repository import Repository
from .rows import Row

# What one pass of each family's loop takes of k.
K_STEP = {"bf16": 64, "int8": 128, "fp8_blockscale": 128, "mxfp4": 256}

# The largest m * n * k that is run at full size. Fewer rows cost as much, for B's sake.
FULL_SIZE_PRODUCTS, FULL_SIZE_ROWS = 2**31, 128

# Each was confirmed by reading the disassembly; docs/peers.md has the addresses.
KNOWN_RACES = {
    "hsa/gfx942/i8gemm/I8gemm_bf16_perTokenI8_BpreShuffle_112x256.co": (
        "its epilogue writes the next rows to LDS with no barrier after reading the last"
    ),
    "hsa/gfx950/fmha_v3_fwd/fwd_hd128_bf16_causal.co": (
        "its second tile loads Q into LDS with no barrier after the first tile reads V there"
    ),
}


def splits_k(row: Row) -> bool:
    return row.number("split_k", 1) > 1 or row.number("log2_split_k", 0) > 0


def small_gemm(repository: Repository, row: Row) -> Row:
    """Two tiles by two, the lower ones ragged, and enough steps to go round an unrolled loop."""
    kernel = Kernel.find(repository, row)
    splits = 2 if splits_k(row) else 1
    return dataclasses.replace(
        row,
        m=kernel.tile_m + 11,
        n=2 * kernel.tile_n,
        k=(8 * splits - 1) * K_STEP.get(row.dtype, 1),
        extra={**row.extra, "split_k": str(splits), "log2_split_k": str(splits - 1)},
    )


def checked_gemm(repository: Repository, row: Row) -> Description:
    description = describe(repository, row)
    expect_product(row, Kernel.find(repository, row).is_preshuffled, description.buffers)
    description.known_race = KNOWN_RACES.get(row.code_object, "")
    return description


def checked_attention(repository: Repository, row: Row) -> Description:
    length = 600 if row.op == "attn_fwd" else 320
    extra = {**row.extra, "batch": "1", "hq": "2", "hkv": "1"}
    small = dataclasses.replace(row, m=length, n=length, extra=extra)
    description = describe(repository, small)
    reference = AttentionReference(attention_shape(small), description)
    if row.op == "attn_fwd":
        reference.expect_output()
    else:
        in_f32 = sums_dq_in_f32(row)
        reference.expect_gradients("f32" if in_f32 else "bf16", dq_head_first=in_f32)
    description.known_race = KNOWN_RACES.get(row.code_object, "")
    return description


def checked_small(repository: Repository, row: Row) -> Description:
    if row.op == "gemm":
        return checked_gemm(repository, small_gemm(repository, row))
    return checked_attention(repository, row)


def assembly_rows(table: Path) -> dict[int, Row]:
    return {
        number: Row.parse(cells)
        for number, cells in enumerate(read_table(table), 1)
        if (cells.get("code_object_path_in_repo") or "").endswith(".co")
    }


def full_size_cases(repository: Repository, table: Path) -> Cases:
    """These show that the launches which are timed compute the whole product."""
    return {
        f"row{number}-{row.arch}-{row.dtype}": partial(checked_gemm, repository, row)
        for number, row in assembly_rows(table).items()
        if row.op == "gemm" and max(row.m, FULL_SIZE_ROWS) * row.n * row.k <= FULL_SIZE_PRODUCTS
    }


def distinct_cases(repository: Repository, table: Path) -> Cases:
    """One for each code object and each way through it that the table uses."""
    cases = {}
    for row in assembly_rows(table).values():
        parts = [row.arch, PurePosixPath(row.code_object).stem, row.commit[:8]]
        parts += ["split"] * splits_k(row) + ["f32"] * (row.extra.get("out") == "f32")
        cases["-".join(parts)] = partial(checked_small, repository, row)
    return dict(sorted(cases.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, metavar="ROWS.csv")
    parser.add_argument("repository", type=Repository, metavar="AITER_DIR")
    parser.add_argument(
        "--full-size", action="store_true", help="runs the smaller GEMM rows as they are instead"
    )
    add_options(parser)
    options = parser.parse_args()
    try:
        find_cases = full_size_cases if options.full_size else distinct_cases
        run_cases(find_cases(options.repository, options.table), options)
    except PeerError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
