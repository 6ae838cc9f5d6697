"""The array libraries: each describes its tensors, allocates, and has a current stream."""

import functools
import importlib
import sys
from abc import ABC, abstractmethod
from typing import Any

from ._signature import Layout

HOST = -1  # in place of the number of a GPU


class Framework(ABC):
    @abstractmethod
    def adopt(self, value: Any) -> Any:
        """The value itself, or else a view of it through DLPack."""

    @abstractmethod
    def layout(self, name: str, tensor: Any) -> Layout: ...

    @abstractmethod
    def address(self, tensor: Any) -> int: ...

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: str, device: int) -> Any: ...

    def device(self, name: str, tensor: Any) -> int:
        return HOST

    def is_writable(self, tensor: Any) -> bool:
        return True

    def stream(self, device: int) -> int:
        return 0

    def is_capturing(self, device: int) -> bool:
        return False


class Torch(Framework):
    """On ROCm too, PyTorch calls a GPU "cuda", and its cuda_stream is a hipStream_t."""

    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]

    def adopt(self, value: Any) -> Any:
        return value if isinstance(value, self.torch.Tensor) else self.torch.from_dlpack(value)

    def layout(self, name: str, tensor: Any) -> Layout:
        if tensor.requires_grad and self.torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, but a kernel has no backward pass; call it under "
                "torch.no_grad(), or in a torch.autograd.Function"
            )
        if tensor.layout is not self.torch.strided or tensor.is_nested or tensor.is_neg():
            raise TypeError(f"{name} is sparse, nested or lazily negated; pass a plain tensor")
        return Layout(
            str(tensor.dtype).removeprefix("torch."), tuple(tensor.shape), tensor.stride()
        )

    def address(self, tensor: Any) -> int:
        return int(tensor.data_ptr())

    def empty(self, shape: tuple[int, ...], dtype: str, device: int) -> Any:
        place = "cpu" if device == HOST else device
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=place)

    def device(self, name: str, tensor: Any) -> int:
        if not tensor.is_cuda and not tensor.is_cpu:
            raise ValueError(f"{name} is on {tensor.device}, which is no AMD or NVIDIA GPU")
        return int(tensor.get_device())

    def stream(self, device: int) -> int:
        return int(self.torch.cuda.current_stream(device).cuda_stream)

    def is_capturing(self, device: int) -> bool:
        with self.torch.cuda.device(device):
            return bool(self.torch.cuda.is_current_stream_capturing())


class NumPy(Framework):
    def __init__(self) -> None:
        self.module: Any = sys.modules["numpy"]

    def adopt(self, value: Any) -> Any:
        return value if isinstance(value, self.module.ndarray) else self.module.from_dlpack(value)

    def layout(self, name: str, tensor: Any) -> Layout:
        if not tensor.dtype.isnative:
            raise TypeError(f"{name} has its bytes swapped; pass it in this machine's order")
        if any(stride % tensor.itemsize for stride in tensor.strides):
            raise ValueError(f"{name} has strides of {tensor.strides} bytes, which split elements")
        strides = tuple(stride // tensor.itemsize for stride in tensor.strides)
        return Layout(tensor.dtype.name, tensor.shape, strides)

    def address(self, tensor: Any) -> int:
        return int(tensor.ctypes.data)

    def is_writable(self, tensor: Any) -> bool:
        return bool(tensor.flags.writeable)

    def empty(self, shape: tuple[int, ...], dtype: str, device: int) -> Any:
        if dtype.startswith(("bfloat", "float8")):
            dtype = getattr(importlib.import_module("ml_dtypes"), dtype)
        return self.module.empty(shape, dtype)


class CuPy(NumPy):
    def __init__(self) -> None:
        self.module = sys.modules["cupy"]

    def address(self, tensor: Any) -> int:
        return int(tensor.data.ptr)

    def empty(self, shape: tuple[int, ...], dtype: str, device: int) -> Any:
        with self.module.cuda.Device(device):
            return super().empty(shape, dtype, device)

    def device(self, name: str, tensor: Any) -> int:
        return int(tensor.device.id)

    def stream(self, device: int) -> int:
        return int(self.module.cuda.get_current_stream(device).ptr)

    def is_capturing(self, device: int) -> bool:
        return bool(self.module.cuda.get_current_stream(device).is_capturing())


@functools.cache
def _owner(kind: type) -> Framework | None:
    classes = (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy), ("numpy", "ndarray", NumPy))
    for module, name, framework in classes:
        if module in sys.modules and issubclass(kind, getattr(sys.modules[module], name)):
            return framework()
    return None


def framework_of(tensors: dict[str, Any]) -> Framework:
    """That of the first tensor that has one."""
    for value in tensors.values():
        kind: Any = type(value)
        if framework := _owner(kind):
            return framework
    name, value = next(iter(tensors.items()))
    raise TypeError(
        f"{name} is a {type(value).__name__}; at least one tensor must be PyTorch's, CuPy's or "
        "NumPy's, which then allocates the outputs"
    )
