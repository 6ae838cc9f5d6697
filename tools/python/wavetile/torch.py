"""The PyTorch operators wavetile::run and wavetile::run_into, which importing this registers.

Each takes the spec as an argument, so a graph that holds one needs nothing but this import.
"""

from typing import Any

import torch

from ._frameworks import Torch
from ._program import load

Key = tuple[str, str | None, str | None, str | None]

_PARAMETERS = "str text, str? name, str? hints, str? simulate, Tensor?[] inputs, float[] scalars"


def _run(*arguments: Any) -> list[Any]:
    *key, inputs, scalars = arguments
    return load(*key).run(inputs, scalars, [])


def _run_into(*arguments: Any) -> None:
    *key, inputs, scalars, outputs = arguments
    load(*key).run(inputs, scalars, outputs)


def _fake_run(*arguments: Any) -> list[Any]:
    *key, inputs, _ = arguments
    program = load(*key)
    tensors = program.name_tensors(inputs, [])
    sizes = program.signature.solve(program.layouts(Torch(), tensors))
    first = next(iter(tensors.values()))
    return [
        first.new_empty(output.shape(sizes), dtype=getattr(torch, output.dtypes[0]))
        for output in program.signature.outputs
    ]


def _define(name: str, schema: str, real: Any, fake: Any) -> None:
    # The compiler must leave the contiguous index of each tensor as it is.
    torch.library.define(name, schema, tags=(torch.Tag.needs_fixed_stride_order,))
    torch.library.impl(name, "default", real)
    torch.library.register_fake(name, fake)


_define("wavetile::run", f"({_PARAMETERS}) -> Tensor[]", _run, _fake_run)
_define(
    "wavetile::run_into", f"({_PARAMETERS}, Tensor(a!)[] outputs) -> ()", _run_into, lambda *_: None
)


def call(key: Key, inputs: list[Any], scalars: list[float], outputs: list[Any]) -> list[Any]:
    if not outputs:
        return list(torch.ops.wavetile.run(*key, inputs, scalars))
    torch.ops.wavetile.run_into(*key, inputs, scalars, outputs)
    return outputs
