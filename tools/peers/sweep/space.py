"""What the search needs to know of a peer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from ..description import Description

COMPUTE_UNITS = {"gfx90a": 110, "gfx942": 304, "gfx950": 256}


@dataclass(frozen=True)
class Problem:
    """C[m,n] = A[m,k] B[n,k]^T. The peer gives the type."""

    arch: str
    cus: int
    m: int
    n: int
    k: int


class Space(Protocol):
    """Settings are `key=value` pairs between semicolons, and equal settings have equal text."""

    @property
    def peer(self) -> str: ...

    @property
    def release(self) -> str: ...

    def starts(self, problem: Problem) -> Iterable[str]: ...

    def neighbours(self, problem: Problem, settings: str) -> Iterable[str]:
        """The most promising come first."""

    def describe(self, problem: Problem, settings: str) -> Description:
        """Raises PeerError if the peer cannot run the problem with these settings."""

    def checked(self, problem: Problem, settings: str) -> Description:
        """The same code on a smaller problem, with inputs and the expected result."""


def shrunk(size: int, tile: int, tiles: int) -> int:
    """At most `tiles` tiles, the last as ragged as before."""
    return min(size, tiles * tile - (-size % tile))


def join_settings(values: Mapping[str, object]) -> str:
    return ";".join(f"{key}={value}" for key, value in values.items())


def split_settings(settings: str) -> dict[str, str]:
    return {key: value for key, _, value in (pair.partition("=") for pair in settings.split(";"))}
