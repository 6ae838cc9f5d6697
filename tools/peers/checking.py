"""Runs descriptions that hold expected results through `wavetile launch`."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from .description import Description, PeerError

Cases = Mapping[str, Callable[[], Description]]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--wavetile", default="wavetile", metavar="PROGRAM")
    parser.add_argument(
        "--only", type=re.compile, default="", metavar="REGEX", help="picks cases by name"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps the descriptions here")


def failure(wavetile: str, path: Path, *options: str) -> str | None:
    command = [wavetile, "launch", str(path), *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr if result.returncode else None


def verdict(wavetile: str, make: Callable[[], Description], folder: Path) -> tuple[bool, str]:
    """Whether the case passes, and what more there is to say."""
    try:
        description = make()
        path = description.write(folder)
        report = failure(wavetile, path)
        if not description.known_race:
            return report is None, report or ""
        if "LDS race" not in (report or ""):
            return False, f"its known race was not reported\n{report or ''}"
        report = failure(wavetile, path, "--skip-check", "races")
        return report is None, report or f"     but it has a race: {description.known_race}\n"
    except (PeerError, OSError) as error:
        return False, f"{error}\n"


def run_cases(cases: Cases, options: argparse.Namespace) -> None:
    """Exits with status 1 unless there are cases and all of them pass."""
    names = [name for name in cases if options.only.search(name)]
    passed = 0
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            is_ok, more = verdict(
                options.wavetile, cases[name], Path(options.keep or scratch, name)
            )
        passed += is_ok
        print(f"{'ok  ' if is_ok else 'FAIL'} {name}\n{more}", end="", flush=True)
    print(f"{passed} of {len(names)} cases pass")
    sys.exit(0 if 0 < passed == len(names) else 1)
