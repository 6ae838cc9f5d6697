"""The package's one class."""

import numbers
import sys
from typing import Any

from ._program import load


class Kernel:
    """A spec that can be called with tensors.

    `name` picks one of several kernels in the text. With `hints` such as "m=1..64 n=4096", or ""
    for the spec's own, it is compiled once for each device. Without, it is also planned for each
    new set of sizes. With `simulate="gfx942"` it takes CPU arrays, and runs on the simulator.
    """

    def __init__(
        self,
        text: str,
        name: str | None = None,
        *,
        hints: str | None = None,
        simulate: str | None = None,
    ) -> None:
        if not isinstance(text, str):
            raise TypeError(f"text is a {type(text).__name__}; pass the spec as a str")
        self._key = (text, name, hints, simulate)
        self._program = load(*self._key)
        signature = self._program.signature
        self.name = signature.name
        self.inputs = tuple(tensor.name for tensor in signature.inputs)
        self.scalars = tuple(signature.scalars)
        self.outputs = tuple(tensor.name for tensor in signature.outputs)

    def __repr__(self) -> str:
        inputs, outputs = ", ".join(self.inputs + self.scalars), ", ".join(self.outputs)
        return f"<wavetile.Kernel {self.name}({inputs}) -> {outputs}>"

    def __getstate__(self) -> tuple[str, str | None, str | None, str | None]:
        return self._key

    def __setstate__(self, key: tuple[str, str | None, str | None, str | None]) -> None:
        Kernel.__init__(self, key[0], key[1], hints=key[2], simulate=key[3])

    def prepare(self, device: int = 0, hints: str | None = None) -> None:
        """Compiles and loads now, for these hints or else the kernel's."""
        self._program.prepare(device, hints or self._key[2] or "")

    def __call__(self, /, **arguments: Any) -> Any:
        """Queues the kernel on the current stream, and returns its output or a tuple of them.

        Outputs are allocated, unless all are passed. An input that is not read may be None.
        """
        self._check_names(arguments)
        scalars = [_number(name, arguments[name]) for name in self.scalars]
        inputs = [arguments[name] for name in self.inputs]
        outputs = [arguments[name] for name in self.outputs if arguments.get(name) is not None]
        if 0 < len(outputs) < len(self.outputs):
            raise TypeError(f"pass all of the outputs {', '.join(self.outputs)}, or none")
        if "torch" in sys.modules and sys.modules["torch"].compiler.is_compiling():
            from .torch import call

            outputs = call(self._key, inputs, scalars, outputs)
        else:
            outputs = self._program.run(inputs, scalars, outputs)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _check_names(self, arguments: dict[str, Any]) -> None:
        needed = self.inputs + self.scalars
        for name in arguments:
            if name not in needed and name not in self.outputs:
                known = ", ".join(needed + self.outputs)
                raise TypeError(f"{self.name} has no argument {name}; it has {known}")
        for name in needed:
            if name not in arguments:
                raise TypeError(f"{self.name} needs the argument {name}")


def _number(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is a {type(value).__name__}, but the spec says it is a number")
    return float(value)
