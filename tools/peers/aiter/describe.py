"""Writes the launch description of one row of a table of measured AITER kernels."""

import argparse
import sys
from pathlib import Path

from ..description import Description, PeerError
from ..tables import read_table
from .attention import describe_backward, describe_forward
from .gemm import describe_gemm
from .repository import Repository
from .rows import Row

OPERATIONS = {"gemm": describe_gemm, "attn_fwd": describe_forward, "attn_bwd": describe_backward}


def describe(repository: Repository, row: Row) -> Description:
    if not row.code_object.endswith(".co"):
        raise PeerError(f"{row.code_object} is not one of AITER's code objects")
    if row.op not in OPERATIONS:
        raise PeerError(f"op is {row.op!r}; it must be one of {', '.join(OPERATIONS)}")
    return OPERATIONS[row.op](repository, row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, metavar="ROWS.csv")
    parser.add_argument("repository", type=Repository, metavar="AITER_DIR")
    parser.add_argument("row", type=int, help="1 is the first row below the header")
    parser.add_argument("folder", type=Path, help="for launch.json and the code object")
    options = parser.parse_args()
    try:
        table = read_table(options.table)
        if not 1 <= options.row <= len(table):
            raise PeerError(f"{options.table} has rows 1 to {len(table)}")
        row = Row.parse(table[options.row - 1])
        print(describe(options.repository, row).write(options.folder))
    except (PeerError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
