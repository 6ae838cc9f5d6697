"""Measured kernels, from a table like calibration.csv."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..peers.aiter.describe import describe
from ..peers.aiter.repository import Repository
from ..peers.aiter.rows import Row
from ..peers.description import PeerError

SHORT_US = 12  # below this the cost of a launch dominates
COLUMNS = (
    *("arch", "cu_count", "op", "dtype", "m", "n", "k", "measured_us"),
    *("kernel", "code_object_path_in_repo", "launcher_source_path_in_repo", "commit"),
)


@dataclass(frozen=True)
class Measurement:
    number: int  # 1 is the first row below the header
    row: Row
    us: float
    flops: int
    launch: Path

    @property
    def gpu(self) -> str:
        return f"{self.row.arch}@{self.row.cu_count}"

    @property
    def family(self) -> str:
        return self.row.dtype if self.row.op == "gemm" else self.row.op

    @property
    def kernel(self) -> str:
        return PurePosixPath(self.row.code_object).stem

    @property
    def is_short(self) -> bool:
        return self.us < SHORT_US


@dataclass(frozen=True)
class Comparison:
    measurement: Measurement
    predicted_us: float
    model: str = ""  # as `wavetile bench` names it; empty for trial parameters

    @property
    def error(self) -> float:
        return self.predicted_us / self.measurement.us - 1


def is_wanted(cells: Mapping[str, str | None], grades: str) -> bool:
    """A row that states no grade counts as grade A. Only AITER's code objects can be had."""
    pairs = (pair.partition("=") for pair in (cells.get("extra") or "").split(";"))
    grade = {key.strip(): value.strip() for key, _, value in pairs}.get("grade", "A")
    return grade in set(grades) and (grade == "A" or cells.get("repo") == "ROCm/aiter")


def prepare(
    number: int, cells: Mapping[str, str | None], repository: Repository, folder: Path
) -> Measurement:
    """Writes the row's launch description below `folder`."""
    row = Row.parse(cells)
    try:
        us = float(cells.get("measured_us") or "")
    except ValueError:
        us = math.nan
    if not 0 < us < math.inf:
        raise PeerError(f"measured_us is {cells.get('measured_us')!r}; it must be a positive time")
    description = describe(repository, row)
    return Measurement(number, row, us, description.flops, description.write(folder / str(number)))
