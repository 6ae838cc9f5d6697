"""What a kernel takes and gives, and the sizes that follow from its arguments' shapes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# What PyTorch, NumPy with ml_dtypes, and CuPy all call each type. Any type of 8 bits or fewer may
# also come as uint8, as one without a name here must.
DTYPES = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "i32": "int32",
    "i8": "int8",
    "u8": "uint8",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "e4m3fnuz": "float8_e4m3fnuz",
    "e5m2fnuz": "float8_e5m2fnuz",
    "e8m0": "float8_e8m0fnu",
    "e2m1": "float4_e2m1fn_x2",
}


class Layout(NamedTuple):
    """All that matters of a tensor, but for its address. Strides count elements."""

    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Dimension(NamedTuple):
    size: str
    group: int  # as in k/128
    extra: int  # as in batch+1


class Parameter(NamedTuple):
    name: str
    declaration: str  # such as bf16[m,k]
    dtypes: tuple[str, ...]  # the first is the one to allocate
    bits: int
    dimensions: tuple[Dimension, ...]

    def check(self, layout: Layout) -> None:
        if layout.dtype not in self.dtypes:
            packed = ", packed along its last index" if self.bits < 8 else ""
            raise TypeError(
                f"{self.name} is {layout.dtype}, but the spec says {self.declaration}; "
                f"pass {' or '.join(self.dtypes)}{packed}"
            )
        if len(layout.shape) != len(self.dimensions) and (self.dimensions or layout.shape != (1,)):
            raise ValueError(
                f"{self.name} has shape {layout.shape}, but the spec says {self.declaration}"
            )
        if (
            self.dimensions
            and layout.strides[-1] != 1
            and layout.shape[-1] > 1
            and all(layout.shape)
        ):
            raise ValueError(
                f"{self.name} has strides {layout.strides}, but the last index of "
                f"{self.declaration} must be contiguous; copy it, or reorder the spec's indices"
            )

    def fitting_sizes(self, axis: int, extent: int) -> tuple[int, int]:
        """The least and the most that the axis's size can be. A packed row's extent is in bytes."""
        _, group, extra = self.dimensions[axis]
        too_few, most = extent - extra - 1, extent - extra
        if self.bits < 8 and axis == len(self.dimensions) - 1:
            too_few, most = too_few * 8 // self.bits, most * 8 // self.bits
        return (too_few * group + 1 if most > 0 else 0), most * group

    def shape(self, sizes: dict[str, int]) -> tuple[int, ...]:
        """That of an output, which has no groups."""
        return tuple(sizes[dimension.size] for dimension in self.dimensions)


def _bits(type_name: str) -> int:
    if fields := re.match(r"e(\d)m(\d)", type_name):
        return min(8, 1 + int(fields[1]) + int(fields[2]))  # e8m0 has no sign
    return int(type_name.lstrip("bfinu"))


def _parameter(name: str, type_name: str, indices: str) -> Parameter:
    bits = _bits(type_name)
    dtypes = [DTYPES.get(type_name, "uint8"), *(["uint8"] if bits <= 8 else [])]
    dimensions = tuple(
        Dimension(size, int(group or 1), int(extra or 0))
        for size, group, extra in re.findall(r"([a-z]+)(?:/(\d+))?(?:\+(\d+))?", indices)
    )
    return Parameter(name, type_name + indices, tuple(dict.fromkeys(dtypes)), bits, dimensions)


class Signature:
    """Read from the text that wt_kernel_text gives."""

    def __init__(self, text: str) -> None:
        self.name: str = re.findall(r"^kernel (\w+)", text, re.MULTILINE)[0]
        self.scalars: list[str] = []
        self.inputs: list[Parameter] = []
        self.outputs: list[Parameter] = []
        self.tensors: list[Parameter] = []  # both, in the order of their slots
        pattern = r"^(in|out) +(\w+) (\w+)(\[.*?\])?"
        for role, name, type_name, indices in re.findall(pattern, text, re.MULTILINE):
            if indices:
                self.tensors.append(_parameter(name, type_name, indices))
                (self.inputs if role == "in" else self.outputs).append(self.tensors[-1])
            else:
                self.scalars.append(name)
        statement = "".join(re.findall(r"^size .*", text, re.MULTILINE))
        self.fixed = {size: int(value) for size, value in re.findall(r"(\w+)=(\d+)", statement)}

    def solve(self, layouts: Sequence[Layout | None]) -> dict[str, int]:
        """Checks the tensors, and gives each size the largest value that fits all of them.

        PyTorch's symbolic integers pass through here too, so it only compares and computes.
        """
        low = {size: (value, "the spec") for size, value in self.fixed.items()}
        high = dict(low)
        for tensor, layout in zip(self.tensors, layouts, strict=True):
            if layout is None:
                continue
            tensor.check(layout)
            for axis, (size, _, _) in enumerate(tensor.dimensions):
                least, most = tensor.fitting_sizes(axis, layout.shape[axis])
                if most < 0:
                    raise ValueError(f"{tensor.name} is empty, but is {tensor.declaration}")
                if size in low and (most < low[size][0] or least > high[size][0]):
                    value, source = low[size] if most < low[size][0] else high[size]
                    span = f"{least}..{most}" if least < most else most
                    raise ValueError(
                        f"{tensor.name} is {tensor.declaration} with shape {layout.shape}, so it "
                        f"has {size}={span}, but {source} has {size}={value}"
                    )
                if size not in low or least > low[size][0]:
                    low[size] = (least, tensor.name)
                if size not in high or most < high[size][0]:
                    high[size] = (most, tensor.name)
        for tensor in self.tensors:
            for size, _, _ in tensor.dimensions:
                if size not in high:
                    raise ValueError(f"no argument gives the size {size}; pass {tensor.name}")
        return {size: value for size, (value, _) in high.items()}
