"""Compiles a Triton program for one shape and configuration, and writes its launch description."""

import argparse
import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..attention import Attention
from ..description import Description, PeerError
from .attention import AttentionConfig, describe_attention
from .gemm import Gemm, GemmConfig, describe_gemm
from .scaled_gemm import ScaledGemm, ScaledGemmConfig, describe_scaled_gemm

# The classes of each program's shape and configuration, and the function that takes them.
PROGRAMS: dict[str, tuple[Any, Any, Callable[[str, Any, Any], Description]]] = {
    "gemm": (Gemm, GemmConfig, describe_gemm),
    "scaled-gemm": (ScaledGemm, ScaledGemmConfig, describe_scaled_gemm),
    "attention": (Attention, AttentionConfig, describe_attention),
}


def add_fields(parser: argparse.ArgumentParser, record: Any) -> None:
    for field in dataclasses.fields(record):
        flag, kind = "--" + field.name.replace("_", "-"), type(field.default)
        if field.default is dataclasses.MISSING:
            parser.add_argument(flag, type=int, required=True)
        elif kind is bool:
            parser.add_argument(flag, action="store_true")
        else:
            parser.add_argument(flag, type=kind, default=field.default, help="default %(default)s")


def from_options(record: Any, options: argparse.Namespace) -> Any:
    return record(*(getattr(options, field.name) for field in dataclasses.fields(record)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    programs = parser.add_subparsers(dest="program", required=True)
    for name, (shape, config, _) in PROGRAMS.items():
        program = programs.add_parser(name)
        program.add_argument("folder", type=Path, help="for launch.json and the code objects")
        program.add_argument("--arch", required=True)
        add_fields(program, shape)
        add_fields(program, config)
    options = parser.parse_args()
    shape, config, describe = PROGRAMS[options.program]
    try:
        arguments = from_options(shape, options), from_options(config, options)
        print(describe(options.arch, *arguments).write(options.folder))
    except (PeerError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
