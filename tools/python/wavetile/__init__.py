"""Fused GEMM and attention kernels from a few lines of text. See docs/python.md."""

from ._kernel import Kernel
from ._library import Error

__all__ = ["Error", "Kernel"]
