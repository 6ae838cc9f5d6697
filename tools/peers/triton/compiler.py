"""Compiles a call of a Triton program as the JIT would for those arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from ..description import Argument, Launch, PeerError

LANES = 64
INT32_MAX = 2**31 - 1
LDS_BYTES = {"gfx908": 65536, "gfx90a": 65536, "gfx942": 65536, "gfx950": 163840}
TYPE_BYTES = {"f16": 2, "bf16": 2, "f32": 4, "i32": 4, "i8": 1, "u8": 1, "fp8": 1, "bf8": 1}

DIVISIBLE = ["tt.divisibility", 16]
# Lets Triton use buffer instructions, which need no branch around a masked access.
WITHIN_2_GIB = ["tt.pointer_range", 32]


@dataclass(frozen=True)
class Options:
    """Triton's own settings."""

    warps: int = 4
    stages: int = 2
    mfma_edge: int = 16  # 16 or 32; 0 lets Triton choose
    kpack: int = 1  # 2 widens LDS reads before gfx950
    waves_per_eu: int = 0
    async_copy: bool = False  # direct-to-LDS loads; gfx950's ping-pong schedule needs them
    schedule_hint: str = "none"


@dataclass(frozen=True)
class Tensor:
    buffer: str
    type: str
    elements: int

    def __post_init__(self) -> None:
        if self.type not in TYPE_BYTES:
            raise PeerError(f"unknown type {self.type!r}; use one of {', '.join(TYPE_BYTES)}")

    @property
    def size(self) -> int:
        return self.elements * TYPE_BYTES[self.type]


def pointer_type(tensor: Tensor, arch: str) -> str:
    """fp8 and bf8 are the E4M3 and E5M2 encodings that the chip multiplies natively."""
    fp8, bf8 = ("fp8e4nv", "fp8e5") if arch == "gfx950" else ("fp8e4b8", "fp8e5b16")
    names = {"f16": "fp16", "f32": "fp32", "fp8": fp8, "bf8": bf8}
    return "*" + names.get(tensor.type, tensor.type)


def compile_call(
    program: Any,
    arch: str,
    options: Options,
    grid: list[int],
    values: Mapping[str, Tensor | int | float | str],
) -> Launch:
    """`values` gives every parameter of the program, the constant ones too."""
    if arch not in LDS_BYTES:
        raise PeerError(f"Triton cannot compile for {arch}; use one of {', '.join(LDS_BYTES)}")
    signature: dict[str, str] = {}
    constants: dict[str, object] = {}
    attributes: dict[tuple[int], list[list[object]]] = {}
    arguments: list[Argument] = []
    for index, parameter in enumerate(program.params):
        name, value = parameter.name, values[parameter.name]
        if parameter.is_constexpr or (isinstance(value, int) and value == 1):
            signature[name], constants[name] = "constexpr", value
        elif isinstance(value, Tensor):
            signature[name] = pointer_type(value, arch)
            attributes[index,] = [DIVISIBLE] + [WITHIN_2_GIB] * (value.size <= INT32_MAX)
            arguments.append({"name": name, "buffer": value.buffer})
        elif isinstance(value, int):
            signature[name] = "i32" if value <= INT32_MAX else "i64"
            attributes[index,] = [DIVISIBLE] * (value % 16 == 0)
            arguments.append({"name": name, signature[name]: value})
        else:
            signature[name] = "fp32"
            arguments.append({"name": name, "f32": value})
    # Triton appends these two to every kernel, and ours use neither.
    arguments += [{"name": name, "buffer": None} for name in ("global_scratch", "profile_scratch")]

    compiled = compile_source(ASTSource(program, signature, constants, attributes), arch, options)
    lds_bytes = compiled.metadata.shared
    if lds_bytes > LDS_BYTES[arch]:
        raise PeerError(f"it needs {lds_bytes} bytes of LDS, and {arch} has {LDS_BYTES[arch]}")
    block = [options.warps * LANES]
    return Launch(compiled.asm["hsaco"], compiled.name, grid, block, arguments, lds_bytes)


def compile_source(source: Any, arch: str, options: Options) -> Any:
    settings = {
        "num_warps": options.warps,
        "num_stages": options.stages,
        "matrix_instr_nonkdim": options.mfma_edge,
        "kpack": options.kpack,
        "waves_per_eu": options.waves_per_eu,
        "schedule_hint": options.schedule_hint,
    }
    with triton.knobs.amd.scope():
        triton.knobs.amd.use_async_copy = options.async_copy
        try:
            return triton.compile(source, target=GPUTarget("hip", arch, LANES), options=settings)
        except (triton.TritonError, RuntimeError, AssertionError) as error:
            raise PeerError(f"Triton refuses this configuration: {error}") from error
