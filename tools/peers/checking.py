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


def failure(wavetile: str, make: Callable[[], Description], folder: Path) -> str | None:
    try:
        command = [wavetile, "launch", str(make().write(folder))]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except (PeerError, OSError) as error:
        return f"{error}\n"
    return result.stdout + result.stderr if result.returncode else None


def run_cases(cases: Cases, options: argparse.Namespace) -> None:
    """Exits with status 1 unless there are cases and all of them pass."""
    names = [name for name in cases if options.only.search(name)]
    passed = 0
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            report = failure(options.wavetile, cases[name], Path(options.keep or scratch, name))
        passed += report is None
        print(f"ok   {name}\n" if report is None else f"FAIL {name}\n{report}", end="", flush=True)
    print(f"{passed} of {len(names)} cases pass")
    sys.exit(0 if 0 < passed == len(names) else 1)
