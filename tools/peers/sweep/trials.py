"""The sweep's files: every trial that was made, and the winners among them."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..description import PeerError
from ..tables import read_table
from .space import Problem

FORMAT_VERSION = 1
CONTEST_COLUMNS = ["version", "peer", "release", "arch", "cus", "m", "n", "k", "model"]
TRIAL_COLUMNS = [*CONTEST_COLUMNS, "settings", "simulated_us", "refusal"]
WINNER_COLUMNS = [*CONTEST_COLUMNS, "settings", "simulated_us", "trials", "settled"]


@dataclass(frozen=True)
class Contest:
    """Times can be compared only within one of these."""

    peer: str
    release: str
    problem: Problem
    model: str

    def cells(self) -> list[object]:
        return [FORMAT_VERSION, self.peer, self.release, *vars(self.problem).values(), self.model]


def parse_rows(path: Path, rows: list[dict[str, str]]) -> Iterator[tuple[Contest, str, float]]:
    for line, cells in enumerate(rows, 2):
        try:
            problem = Problem(cells["arch"], *(int(cells[key]) for key in ("cus", "m", "n", "k")))
            us = math.inf if cells.get("refusal") else float(cells["simulated_us"])
        except ValueError as error:
            raise PeerError(f"{path}:{line}: {error}") from error
        contest = Contest(cells["peer"], cells["release"], problem, cells["model"])
        yield contest, cells["settings"], us


def read_versioned(path: Path, columns: list[str]) -> list[dict[str, str]]:
    """A file that does not exist yet has no rows."""
    rows = read_table(path) if path.exists() else []
    for line, cells in enumerate(rows, 2):
        if (version := cells.get("version")) not in (None, str(FORMAT_VERSION)):
            raise PeerError(f"{path}:{line}: version {version} is not {FORMAT_VERSION}")
        if list(cells) != columns or None in cells.values():
            raise PeerError(f"{path}:{line}: the columns must be {','.join(columns)}")
    return rows


def replace_table(path: Path, columns: list[str], rows: Iterable[Iterable[object]]) -> None:
    """An interruption leaves the old file whole."""
    draft = path.with_name(path.name + ".part")
    with draft.open("w", newline="", encoding="utf-8") as table:
        csv.writer(table, lineterminator="\n").writerows([columns, *rows])
    draft.replace(path)


class Trials:
    """`times` holds microseconds by contest and settings; infinity means that it cannot run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.times: dict[Contest, dict[str, float]] = defaultdict(dict)
        rows = read_versioned(path, TRIAL_COLUMNS)
        for contest, settings, us in parse_rows(path, rows):
            self.times[contest][settings] = us
        self._rows: list[Iterable[object]] = [cells.values() for cells in rows]

    def add(self, contest: Contest, settings: str, us: float, refusal: str = "") -> None:
        self.times[contest][settings] = us = round(us, 3)
        self._rows.append([*contest.cells(), settings, "" if refusal else us, refusal])
        replace_table(self.path, TRIAL_COLUMNS, self._rows)

    def ranked(self, contest: Contest) -> list[str]:
        """The settings that can run, fastest first. Of equals, the earlier leads."""
        times = self.times[contest]
        return sorted((key for key in times if math.isfinite(times[key])), key=times.__getitem__)

    def earlier_leaders(self, contest: Contest, count: int) -> list[str]:
        """The best of the latest contest that differs only in the model or the peer's release."""
        for other in reversed(self.times):
            is_alike = (other.peer, other.problem) == (contest.peer, contest.problem)
            if is_alike and other != contest and self.times[other]:
                return self.ranked(other)[:count]
        return []


def read_winners(path: Path) -> list[tuple[Contest, str]]:
    rows = parse_rows(path, read_versioned(path, WINNER_COLUMNS))
    return [(contest, settings) for contest, settings, _ in rows]


def write_winners(path: Path, trials: Trials, settled: Mapping[Contest, bool]) -> None:
    """Rows for other peers and problems stay."""
    rows = {
        tuple(cells[column] for column in ("peer", "arch", "cus", "m", "n", "k")): [*cells.values()]
        for cells in read_versioned(path, WINNER_COLUMNS)
    }
    for contest, is_settled in settled.items():
        if ranked := trials.ranked(contest):
            times = trials.times[contest]
            cells = [*contest.cells(), ranked[0], times[ranked[0]], len(ranked), int(is_settled)]
            key = (contest.peer, *map(str, vars(contest.problem).values()))
            rows[key] = [str(cell) for cell in cells]
    replace_table(path, WINNER_COLUMNS, rows.values())
