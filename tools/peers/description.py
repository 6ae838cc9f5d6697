"""Writes launch descriptions, in the format of docs/foreign-kernels.md."""

import json
from dataclasses import dataclass, field
from pathlib import Path

FORMAT_VERSION = 1

Argument = dict[str, str | int | float | None]


class PeerError(Exception):
    """A kernel cannot be described; the message says why."""


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


@dataclass
class Expectation:
    contents: bytes
    type: str
    absolute: float = 0
    relative: float = 0


@dataclass
class Buffer:
    """Holds `fill` in every byte unless it has contents."""

    size: int
    contents: bytes | None = None
    fill: int = 0
    expectation: Expectation | None = None

    def write(self, folder: Path, name: str) -> dict[str, object]:
        entry: dict[str, object] = {"bytes": self.size}
        if self.contents is not None:
            (folder / f"{name}.bin").write_bytes(self.contents)
            entry["file"] = f"{name}.bin"
        elif self.fill:
            entry["fill"] = self.fill
        if expected := self.expectation:
            (folder / f"{name}.expected.bin").write_bytes(expected.contents)
            entry["expect"] = {
                "file": f"{name}.expected.bin",
                "type": expected.type,
                "absolute": expected.absolute,
                "relative": expected.relative,
            }
        return entry


@dataclass
class Clear:
    buffer: str

    def write(self, folder: Path, index: int) -> dict[str, object]:
        return {"clear": self.buffer}


@dataclass
class Launch:
    code_object: bytes
    entry: str
    grid: list[int]
    block: list[int]
    arguments: list[Argument]
    dynamic_lds_bytes: int = 0

    def write(self, folder: Path, index: int) -> dict[str, object]:
        name = f"step{index}.co"
        (folder / name).write_bytes(self.code_object)
        return vars(self) | {"code_object": name}


@dataclass
class Description:
    target: str
    flops: int
    comment: str
    compute_units: int | None = None
    buffers: dict[str, Buffer] = field(default_factory=dict)
    steps: list[Clear | Launch] = field(default_factory=list)
    known_race: str = ""  # a check must find it, and the results must be right all the same

    def write(self, folder: Path) -> Path:
        """Writes launch.json and the files that it names, and returns its path."""
        folder.mkdir(parents=True, exist_ok=True)
        root = {
            "version": FORMAT_VERSION,
            "comment": self.comment,
            "target": self.target,
            **({"compute_units": self.compute_units} if self.compute_units else {}),
            "flops": self.flops,
            "buffers": {name: buffer.write(folder, name) for name, buffer in self.buffers.items()},
            "steps": [step.write(folder, index) for index, step in enumerate(self.steps)],
        }
        path = folder / "launch.json"
        path.write_text(json.dumps(root, indent=1) + "\n")
        return path
