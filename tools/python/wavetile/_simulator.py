"""Running on the simulator, whose kernels can reach only memory that it has allocated."""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Iterator, Sequence
from ctypes import c_bool, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass

from ._library import Error, find

TARGETS = ("gfx908", "gfx90a", "gfx942", "gfx950")  # a device each, in this order
ALIGNMENT = 256  # of an allocation
TO_DEVICE, TO_HOST = 1, 2


class Api(ctypes.Structure):
    """The start of wtsim_api."""

    _fields_ = (
        ("size", c_size_t),
        ("set_devices", ctypes.CFUNCTYPE(c_bool, c_char_p)),
        ("name_allocation", ctypes.CFUNCTYPE(c_bool, c_void_p, c_char_p)),
        ("last_fault", ctypes.CFUNCTYPE(c_char_p)),
        ("set_quiet", ctypes.CFUNCTYPE(None, c_bool)),
    )


@dataclass
class Span:
    """The host memory of one tensor, or of several that overlap."""

    name: str
    start: int
    end: int
    is_written: bool


def _merge(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted((span for span in spans if span.end > span.start), key=lambda s: s.start):
        if merged and span.start < merged[-1].end:
            merged[-1].end = max(merged[-1].end, span.end)
            merged[-1].is_written |= span.is_written
        else:
            merged.append(Span(span.name, span.start, span.end, span.is_written))
    return merged


class Simulator:
    def __init__(self) -> None:
        self.path = find("libwavetile-sim.so", "WAVETILE_SIM_LIBRARY")
        self._hip = ctypes.CDLL(self.path)
        self._hip.wtsim_get_api.restype = ctypes.POINTER(Api)
        self._hip.hipGetErrorString.restype = c_char_p
        self._api = self._hip.wtsim_get_api().contents
        self._api.set_quiet(True)
        self._lock = threading.Lock()  # a fault is reported to whoever next waits for the device
        if not self._api.set_devices(",".join(TARGETS).encode()):
            raise Error(self._api.last_fault().decode())

    def _check(self, code: int) -> None:
        if code:
            reason = self._api.last_fault() or self._hip.hipGetErrorString(code)
            raise Error(reason.decode(errors="replace"))

    def _copy(self, to: int, source: int, span: Span, direction: int) -> None:
        count = c_size_t(span.end - span.start)
        self._check(self._hip.hipMemcpy(c_void_p(to), c_void_p(source), count, direction))

    def _allocate(self, name: str, count: int, allocations: contextlib.ExitStack) -> int:
        memory = c_void_p()
        self._check(self._hip.hipMalloc(ctypes.byref(memory), c_size_t(count)))
        allocations.callback(self._hip.hipFree, memory)
        self._api.name_allocation(memory, name.encode())
        return memory.value or 0

    @contextlib.contextmanager
    def mirror(self, device: int, spans: Sequence[Span], workspace: int) -> Iterator[list[int]]:
        """Gives a device address for each span and the workspace, then waits and copies back.

        The copies overlap and are aligned as the originals are, so a launch checks the same.
        """
        with self._lock, contextlib.ExitStack() as allocations:
            self._check(self._hip.hipSetDevice(device))
            addresses, copies = [0] * len(spans), []
            for span in _merge(spans):
                offset = span.start % ALIGNMENT
                count = offset + span.end - span.start
                address = self._allocate(span.name, count, allocations) + offset
                self._copy(address, span.start, span, TO_DEVICE)
                copies.append((span, address))
                for number, part in enumerate(spans):
                    if span.start <= part.start < span.end:
                        addresses[number] = address + part.start - span.start
            scratch = self._allocate("the workspace", workspace, allocations) if workspace else 0
            yield [*addresses, scratch]
            self._check(self._hip.hipDeviceSynchronize())
            for span, address in copies:
                if span.is_written:
                    self._copy(span.start, address, span, TO_HOST)


_opening = threading.Lock()
_open = functools.cache(Simulator)


def simulator() -> Simulator:
    with _opening:
        return _open()
