"""Reads CSV files, also as spreadsheets save them."""

import csv
from pathlib import Path

from .description import PeerError


def read_table(path: Path) -> list[dict[str, str]]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as table:
            return list(csv.DictReader(table))
    except (OSError, UnicodeError, csv.Error) as error:
        raise PeerError(f"cannot read {path}: {error}") from error
