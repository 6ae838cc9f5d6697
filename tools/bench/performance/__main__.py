"""Regenerates the tables and plots of docs/performance.md, and leaves its prose alone."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from ...peers.description import PeerError
from . import attention, dense, fused, quantised
from .figures import ROOT
from .runs import Bench, BenchError, replace_text

PAGE = ROOT / "docs/performance.md"
# Each fills the region of the page that has its name.
SECTIONS: dict[str, Callable[[Bench], str]] = {
    "summary": dense.summary,
    "gfx942": lambda bench: dense.shapes_on(bench, "gfx942"),
    "gfx950": lambda bench: dense.shapes_on(bench, "gfx950"),
    "assembly": dense.assembly,
    "decode": dense.decode,
    "cliffs": dense.cliffs,
    "variety": dense.variety,
    "fp8": fused.fp8,
    "epilogues": fused.epilogues,
    "quantised": quantised.against_assembly,
    "quantised-decode": quantised.decode,
    "quantised-prefill": quantised.prefill,
    "blocked": quantised.blocked,
    "attention": attention.prefill,
    "attention-decode": attention.decode,
    "planner": dense.planner,  # last, since it takes longest
}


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
    try:
        bench = Bench(options.wavetile, options.wavetile.with_name("performance-reports"))
        for name in options.only or SECTIONS:
            content = SECTIONS[name](bench)
            replace_text(PAGE, replace_region(PAGE.read_text(encoding="utf-8"), name, content))
    except (BenchError, PeerError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
