"""A wt_kernel: preparing it, choosing a variant for each set of layouts, and launching."""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import c_double, c_int64, c_void_p
from typing import Any, NamedTuple

from . import _library
from ._frameworks import HOST, Framework, framework_of
from ._library import Choice, Error, Problem, checked
from ._signature import Layout, Parameter, Signature
from ._simulator import TARGETS, Span, simulator

MAX_SETUPS = 4096


class Setup(NamedTuple):
    """What all calls with the same layouts share."""

    sizes: dict[str, int]
    problem: Problem  # it lacks the tensors and the scalars
    choice: Choice


def _place(device: int) -> str:
    return "the CPU" if device == HOST else f"GPU {device}"


def _strides(tensor: Parameter, layout: Layout | None) -> list[int]:
    if layout is None or not tensor.dimensions:
        return [_library.DEFAULT] * (len(tensor.dimensions) - 1)
    # Frameworks put anything in the stride of a single row.
    pairs = zip(layout.shape[:-1], layout.strides[:-1], strict=True)
    return [stride if extent > 1 else 0 for extent, stride in pairs]


def _span(tensor: Parameter, layout: Layout | None, start: int, is_written: bool) -> Span:
    elements = 0
    if layout and all(layout.shape):
        pairs = zip(layout.shape, layout.strides, strict=True)
        elements = 1 + sum((extent - 1) * max(stride, 0) for extent, stride in pairs)
    return Span(tensor.name, start, start + elements * -(-tensor.bits // 8), is_written)


def _adopt(framework: Framework, name: str, value: Any) -> Any:
    if not hasattr(value, "__dlpack__"):
        raise TypeError(f"{name} is a {type(value).__name__}, but the spec says it is a tensor")
    try:
        return framework.adopt(value)
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error


class Program:
    def __init__(self, text: str, name: str | None, hints: str | None, simulate: str | None):
        if simulate is not None and simulate not in TARGETS:
            raise ValueError(f"simulate is {simulate!r}; the simulator has {', '.join(TARGETS)}")
        for label, value in (("the spec", text), ("the name", name), ("hints", hints)):
            if value and "\0" in value:
                raise ValueError(f"{label} holds a NUL character")
        self._library = library = _library.library()
        self._hints = hints
        self._simulator = simulator() if simulate else None
        self._simulated_device = TARGETS.index(simulate) if simulate else HOST
        context = _library.context(self._simulator.path if self._simulator else "")
        self._handle = checked(
            library.wt_kernel_create, context, text.encode(), name.encode() if name else None
        )
        self.signature = Signature(library.wt_kernel_text(self._handle).decode())
        self._size_names = [
            library.wt_slot_name(self._handle, _library.SLOT_SIZE, slot).decode()
            for slot in range(library.wt_slot_count(self._handle, _library.SLOT_SIZE))
        ]
        self._tensor_names = [tensor.name for tensor in self.signature.tensors]
        self._prepared: set[int] = set()
        self._setups: dict[tuple[int, tuple[Layout | None, ...]], Setup] = {}

    def _index(self, device: int) -> int:
        return self._simulated_device if self._simulator else device

    def prepare(self, device: int, hints: str) -> None:
        checked(self._library.wt_prepare, self._handle, self._index(device), hints.encode())
        self._prepared.add(self._index(device))

    def _prepare_for(self, framework: Framework, device: int, sizes: dict[str, int]) -> None:
        is_prepared = self._index(device) in self._prepared
        if self._hints is not None and is_prepared:
            return
        if device == HOST or not framework.is_capturing(device):
            exact = " ".join(f"{size}={max(value, 1)}" for size, value in sizes.items())
            self.prepare(device, exact if self._hints is None else self._hints)
        elif not is_prepared:
            raise Error(
                f"{self.signature.name} cannot be loaded while a graph is being captured; call it "
                "or its prepare() first"
            )

    def _set_up(self, framework: Framework, device: int, layouts: Sequence[Layout | None]) -> Setup:
        sizes = self.signature.solve(layouts)
        self._prepare_for(framework, device, sizes)
        pairs = zip(self.signature.tensors, layouts, strict=True)
        strides = [stride for tensor, layout in pairs for stride in _strides(tensor, layout)]
        problem = Problem(
            size=ctypes.sizeof(Problem),
            sizes=(c_int64 * len(sizes))(*(sizes[size] for size in self._size_names)),
            size_count=len(sizes),
            strides=(c_int64 * len(strides))(*strides),
            stride_count=len(strides),
            tensor_count=len(layouts),
            scalar_count=len(self.signature.scalars),
        )
        choice = Choice()
        checked(self._library.wt_select, self._handle, self._index(device), problem, choice)
        return Setup(sizes, problem, choice)

    def _device_of(self, framework: Framework, tensors: dict[str, Any]) -> int:
        devices = {name: framework.device(name, tensor) for name, tensor in tensors.items()}
        first, device = next(iter(devices.items()))
        for name, own in devices.items():
            if self._simulator and own != HOST:
                raise ValueError(f"{name} is on {_place(own)}, but the simulator takes CPU arrays")
            if not self._simulator and own == HOST:
                raise ValueError(
                    f"{name} is on the CPU; move it to a GPU, or ask for the simulator with "
                    "Kernel(text, simulate='gfx942')"
                )
            if own != device:
                raise ValueError(f"{name} is on {_place(own)}, but {first} is on {_place(device)}")
        return device

    def _launch(
        self, setup: Setup, addresses: Sequence[int], scalars: Sequence[float], stream: int
    ) -> None:
        """The last address is the workspace's."""
        problem = Problem.from_buffer_copy(setup.problem)
        problem.tensors = (c_void_p * len(addresses))(*addresses)
        problem.scalars = (c_double * len(scalars))(*scalars)
        checked(self._library.wt_launch, setup.choice, problem, addresses[-1], stream)

    def name_tensors(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> dict[str, Any]:
        """Leaves out those that are None."""
        pairs = zip(
            self.signature.inputs + self.signature.outputs, [*inputs, *outputs], strict=False
        )
        tensors = {tensor.name: value for tensor, value in pairs if value is not None}
        if not tensors:
            raise TypeError(f"{self.signature.inputs[0].name} is None, as every other tensor is")
        return tensors

    def layouts(self, framework: Framework, tensors: dict[str, Any]) -> tuple[Layout | None, ...]:
        return tuple(
            framework.layout(name, tensors[name]) if name in tensors else None
            for name in self._tensor_names
        )

    def run(self, inputs: Sequence[Any], scalars: Sequence[float], outputs: list[Any]) -> list[Any]:
        """Returns the outputs, which it allocates if none are given."""
        given = self.name_tensors(inputs, outputs)
        framework = framework_of(given)
        tensors = {name: _adopt(framework, name, value) for name, value in given.items()}
        device = self._device_of(framework, tensors)
        layouts = self.layouts(framework, tensors)
        setup = self._setups.get((device, layouts))
        if setup is None:
            if len(self._setups) >= MAX_SETUPS:
                self._setups.clear()
            setup = self._setups[device, layouts] = self._set_up(framework, device, layouts)

        for output in self.signature.outputs:
            if output.name not in tensors:
                shape = output.shape(setup.sizes)
                tensors[output.name] = framework.empty(shape, output.dtypes[0], device)
        addresses = [
            framework.address(tensors[name]) if name in tensors else 0
            for name in self._tensor_names
        ]
        if self._simulator:
            self._simulate(framework, setup, tensors, addresses, scalars)
        else:
            count = setup.choice.workspace_bytes
            # The framework reuses this memory only for later work on the same stream.
            workspace = framework.empty((count,), "uint8", device) if count else None
            addresses.append(framework.address(workspace) if count else 0)
            self._launch(setup, addresses, scalars, framework.stream(device))
        return outputs or [tensors[output.name] for output in self.signature.outputs]

    def _simulate(
        self,
        framework: Framework,
        setup: Setup,
        tensors: dict[str, Any],
        addresses: Sequence[int],
        scalars: Sequence[float],
    ) -> None:
        spans = []
        for tensor, address in zip(self.signature.tensors, addresses, strict=True):
            value, is_output = tensors.get(tensor.name), tensor in self.signature.outputs
            if is_output and not framework.is_writable(value):
                raise ValueError(f"{tensor.name} is read-only, but the kernel writes it")
            layout = None if value is None else framework.layout(tensor.name, value)
            spans.append(_span(tensor, layout, address, is_output))
        with simulator().mirror(self._simulated_device, spans, setup.choice.workspace_bytes) as at:
            self._launch(setup, at, scalars, 0)


# A captured graph or a compiled function may launch a kernel at any later time, so none is ever
# unloaded, and equal ones are shared.
load = functools.cache(Program)
