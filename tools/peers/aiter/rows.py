"""Rows of a table of measured kernels."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..description import PeerError


@dataclass(frozen=True)
class Row:
    arch: str
    cu_count: int
    op: str
    dtype: str
    m: int
    n: int
    k: int
    extra: Mapping[str, str]
    kernel: str
    code_object: str
    launcher: str
    commit: str

    @staticmethod
    def parse(cells: Mapping[str, str | None]) -> "Row":
        """Takes a row as csv.DictReader gives it."""

        def text(column: str) -> str:
            if not (cell := (cells.get(column) or "").strip()):
                raise PeerError(f"the row has no {column}")
            return cell

        def size(column: str) -> int:
            if not text(column).isdecimal() or int(text(column)) == 0:
                raise PeerError(f"{column} is {text(column)!r}; it must be a positive integer")
            return int(text(column))

        pairs = (pair.partition("=") for pair in (cells.get("extra") or "").split(";"))
        return Row(
            arch=text("arch"),
            cu_count=size("cu_count"),
            op=text("op"),
            dtype=text("dtype"),
            m=size("m"),
            n=size("n"),
            k=size("k"),
            extra={key.strip(): value.strip() for key, _, value in pairs},
            kernel=text("kernel"),
            code_object=text("code_object_path_in_repo"),
            launcher=text("launcher_source_path_in_repo"),
            commit=text("commit"),
        )

    @property
    def summary(self) -> str:
        return f"AITER {self.code_object} at {self.commit}, m={self.m} n={self.n} k={self.k}"

    def number(self, key: str, default: int) -> int:
        """An entry of the `extra` column."""
        value = self.extra.get(key, str(default))
        if not value.isdecimal():
            raise PeerError(f"{key} is {value!r}; it must be a whole number")
        return int(value)
