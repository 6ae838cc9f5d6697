"""Regenerates the tables and plots of docs/performance.md, and leaves its prose alone."""

import argparse
import sys
from pathlib import Path

from ...peers.description import PeerError
from .runs import Bench, BenchError
from .sections import ROOT, SECTIONS

PAGE = ROOT / "docs/performance.md"


def replace_region(page: str, name: str, content: str) -> str:
    before, opening, rest = page.partition(f"<!-- {name} -->\n")
    _, closing, after = rest.partition(f"<!-- end of {name} -->\n")
    if not closing:
        raise BenchError(f"{PAGE} lacks the lines <!-- {name} --> and <!-- end of {name} -->")
    return f"{before}{opening}\n{content}\n{closing}{after}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.performance", description=__doc__)
    parser.add_argument("--wavetile", type=Path, default=ROOT / "build/tools/wavetile")
    parser.add_argument("--only", action="append", choices=SECTIONS, help="default: every table")
    options = parser.parse_args()
    bench = Bench(options.wavetile)
    try:
        for name in options.only or SECTIONS:
            content = SECTIONS[name](bench)
            page = replace_region(PAGE.read_text(encoding="utf-8"), name, content)
            draft = PAGE.with_suffix(".part")
            draft.write_text(page, encoding="utf-8")
            draft.replace(PAGE)
    except (BenchError, PeerError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
