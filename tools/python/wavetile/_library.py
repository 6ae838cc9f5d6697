"""The C API of runtime/wavetile.h, through ctypes."""

import ctypes
import functools
import logging
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

BAD_REQUEST = 1
SLOT_SIZE = 0
DEFAULT = -(2**63)


class Error(RuntimeError):
    """A failure of the compiler, the device or the system. `status` is its wt_status."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Failure(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", ctypes.c_char * 2044))


LogFunction = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("cache_folder", c_char_p),
        ("hip_library", c_char_p),
        ("hiprtc_library", c_char_p),
        ("clang", c_char_p),
        ("helper", c_char_p),
        ("compiler", c_int),
        ("flags", ctypes.c_uint32),
        ("log", LogFunction),
        ("log_data", c_void_p),
        ("tuning_file", c_char_p),
        ("cache_layers", c_char_p),
        ("cache_limit", ctypes.c_uint64),
        ("compile_seconds", ctypes.c_uint64),
    )


class Problem(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("sizes", POINTER(c_int64)),
        ("size_count", c_size_t),
        ("tensors", POINTER(c_void_p)),
        ("tensor_count", c_size_t),
        ("strides", POINTER(c_int64)),
        ("stride_count", c_size_t),
        ("scalars", POINTER(c_double)),
        ("scalar_count", c_size_t),
        ("max_cus", c_int32),
        ("limit_workspace", c_int32),
        ("max_workspace_bytes", c_size_t),
    )


class Choice(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("workspace_bytes", c_size_t),
        ("workspace_alignment", c_size_t),
        ("internal_variant", c_void_p),
        ("internal", c_int64 * 4),
    )


_FAILURE, _PROBLEM, _CHOICE = POINTER(Failure), POINTER(Problem), POINTER(Choice)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {  # the result, then the parameters
    "wt_context_create": (c_void_p, POINTER(Options), _FAILURE),
    "wt_kernel_create": (c_void_p, c_void_p, c_char_p, c_char_p, _FAILURE),
    "wt_kernel_text": (c_char_p, c_void_p),
    "wt_slot_count": (c_int, c_void_p, c_int),
    "wt_slot_name": (c_char_p, c_void_p, c_int, c_int),
    "wt_prepare": (c_int, c_void_p, c_int, c_char_p, _FAILURE),
    "wt_select": (c_int, c_void_p, c_int, _PROBLEM, _CHOICE, _FAILURE),
    "wt_launch": (c_int, _CHOICE, _PROBLEM, c_void_p, c_void_p, _FAILURE),
}


def find(name: str, variable: str) -> str:
    """The library that the variable names, or else the one that pip put in this package."""
    path = os.environ.get(variable) or str(Path(__file__).with_name(name))
    if not os.path.isfile(path):
        raise Error(f"{path} does not exist; install wavetile with pip, or name it in {variable}")
    return path


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(find("libwavetile.so", "WAVETILE_LIBRARY"))
    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


def checked(function: Any, *arguments: object) -> Any:
    """Calls a function whose last parameter is a wt_error, and raises what that holds."""
    failure = Failure()
    result = function(*arguments, failure)
    if not failure.status:
        return result
    message = failure.message.decode(errors="replace").rstrip()
    raise ValueError(message) if failure.status == BAD_REQUEST else Error(message, failure.status)


def _log(_: object, level: int, message: bytes) -> None:
    levels = (logging.DEBUG, logging.INFO, logging.WARNING)
    logging.getLogger("wavetile").log(levels[level], "%s", message.decode(errors="replace"))


_LOG = LogFunction(_log)


@functools.cache
def context(hip_library: str) -> int:
    """Without a library, it takes the HIP or the CUDA driver that the framework has loaded."""
    options = Options(size=ctypes.sizeof(Options), hip_library=os.fsencode(hip_library), log=_LOG)
    return int(checked(library().wt_context_create, options))
