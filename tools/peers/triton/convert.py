"""A Triton program that converts each element, to exercise the 8-bit float instructions."""

import triton
import triton.language as tl

from ..description import Buffer, Description, ceil_div
from .compiler import Options, Tensor, compile_call

BLOCK = 1024


@triton.jit
def convert(x: tl.tensor, y: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < count
    tl.store(y + offsets, tl.load(x + offsets, inside).to(y.dtype.element_ty), inside)


def describe_conversion(arch: str, source: str, result: str, count: int) -> Description:
    x, y = Tensor("x", source, count), Tensor("y", result, count)
    values: dict[str, Tensor | int] = {"x": x, "y": y, "count": count, "BLOCK": BLOCK}
    return Description(
        target=arch,
        flops=0,
        comment=f"Triton {triton.__version__}: {source} to {result}",
        buffers={tensor.buffer: Buffer(tensor.size) for tensor in (x, y)},
        steps=[compile_call(convert, arch, Options(), [ceil_div(count, BLOCK)], values)],
    )
