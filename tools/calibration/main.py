"""Predicts each grade-A row of a table of measured AITER kernels with the committed parameters,
and prints it beside the measurement. The last line gives the median error on rows of 12 us or more.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..peers.aiter.repository import Repository
from ..peers.description import PeerError
from ..peers.tables import read_table
from . import fit, report
from .measurements import COLUMNS, Comparison, Measurement, is_wanted, prepare
from .plot import plot

ROOT = Path(__file__).resolve().parents[2]
PARAMETERS = ROOT / "tools/sim/timing/fitted.def"
PROGRAM, PREDICTOR = "tools/wavetile", "tools/calibration/predictor"
PRODUCTS = {"gfx942@304": "gfx942", "gfx942@80": "gfx942_80", "gfx950@256": "gfx950"}


def cell_filter(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form COLUMN=VALUE")
    return column, value


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/calibrate", description=__doc__)
    parser.add_argument("table", type=Path, metavar="ROWS.csv")
    parser.add_argument(
        "repository", type=Repository, metavar="AITER_DIR", help="its git repository, bare or not"
    )
    parser.add_argument("--grades", default="A", help="such as BC, for AITER's attention rows")
    parser.add_argument(
        "--only",
        type=cell_filter,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="takes only such rows, as in dtype=bf16; may be repeated",
    )
    parser.add_argument("--plot", type=Path, metavar="F.svg", help="also draws the rows")
    parser.add_argument("--csv", type=Path, metavar="F.csv", help="also lists the predictions")
    parser.add_argument(
        "--build",
        type=Path,
        metavar="DIR",
        help="uses this build as it is (default: builds build/)",
    )
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument(
        "--hold-out",
        action="store_true",
        help="predicts each row with parameters fitted without its kernel (takes minutes)",
    )
    modes.add_argument(
        "--fit",
        action="store_true",
        help=f"does the same, then fits all rows and rewrites {PARAMETERS.relative_to(ROOT)}",
    )
    options = parser.parse_args()
    if options.fit and options.only:
        parser.error("--fit needs every row, and does not go with --only")
    return options


def run(command: Sequence[str | Path]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise PeerError((result.stdout + result.stderr).strip() or f"{command[0]} failed")
    return result.stdout


def build() -> Path:
    folder = ROOT / "build"
    if not (folder / "build.ninja").exists():
        print(f"building in {folder}", file=sys.stderr)
        run(["meson", "setup", folder, ROOT])
    run(["ninja", "-C", folder, PROGRAM, PREDICTOR, "tools/sim/libwavetile-sim.so"])
    return folder


def bench(program: Path, measurement: Measurement) -> Comparison:
    output = run([program, "bench", "--device", "sim", "--json", "--launch", measurement.launch])
    result = json.loads(output)
    return Comparison(measurement, result["us"], result["model"])


def compare_rows(options: argparse.Namespace, folder: Path) -> tuple[list[Comparison], int]:
    """Also returns the number of rows that could not be predicted, each of which it has named."""
    table = read_table(options.table)
    wanted = {
        number: cells
        for number, cells in enumerate(table, 1)
        if is_wanted(cells, options.grades) and set(options.only) <= cells.items()
    }
    if not wanted:
        filters = "".join(f", {column}={value}" for column, value in options.only)
        grades = " or ".join(options.grades)
        raise PeerError(f"{options.table} has no row of grade {grades}{filters}")
    if missing := [column for column in COLUMNS if column not in table[0]]:
        raise PeerError(f"{options.table} lacks the columns {', '.join(missing)}")
    options.repository.require_git()
    options.build = options.build or build()
    if not (options.build / PROGRAM).exists():
        raise PeerError(f"{options.build} is no build of this project: it lacks {PROGRAM}")

    def compare(number: int) -> Comparison | None:
        try:
            measurement = prepare(number, wanted[number], options.repository, folder)
            return bench(options.build / PROGRAM, measurement)
        except PeerError as error:
            print(f"error: row {number}: {error}", file=sys.stderr)
            return None

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        comparisons = list(filter(None, pool.map(compare, wanted)))
    return comparisons, len(wanted) - len(comparisons)


def write_parameters(values: Mapping[str, float], held_out: Sequence[Comparison]) -> None:
    long = [each for each in held_out if not each.measurement.is_short]
    errors = {
        f"{PRODUCTS[gpu]}.median_error": round(report.median_error(members), 3)
        for gpu, members in report.grouped(long, lambda each: each.measurement.gpu).items()
        if gpu in PRODUCTS
    }
    lines = [f"FITTED({name}, {value:g})\n" for name, value in {**values, **errors}.items()]
    PARAMETERS.write_text("// Written by tools/calibrate --fit.\n" + "".join(lines))


def refit(options: argparse.Namespace, rows: Sequence[Measurement]) -> list[Comparison]:
    predictor = fit.Predictor(options.build / PREDICTOR, rows)
    held_out = fit.hold_out(predictor, rows)
    if options.fit:
        write_parameters(fit.fit(predictor, rows), held_out)
    predictor.close()
    return held_out


def calibrate(options: argparse.Namespace, folder: Path) -> int:
    comparisons, failures = compare_rows(options, folder)
    if not comparisons or (failures and options.fit):
        raise PeerError(f"{failures} rows cannot be predicted")
    title = "Committed parameters"
    if options.fit or options.hold_out:
        comparisons = refit(options, [each.measurement for each in comparisons])
        title = "Each row predicted by a fit that left out its kernel"
    print(title, report.ROW_HEADING, *map(report.format_row, comparisons), "", sep="\n")
    if failures:
        print(f"{failures} more rows cannot be predicted, and are left out\n")
    print(*report.summary(comparisons), sep="\n")
    if options.plot:
        options.plot.write_text(plot(comparisons, title), encoding="utf-8")
    if options.csv:
        options.csv.write_text(report.as_csv(comparisons), encoding="utf-8")
    return 1 if failures else 0


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(calibrate(options, Path(folder)))
    except (PeerError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
