"""Times wavetile's kernels and PyTorch's in turn, and prints a table in Markdown."""

import argparse
import fnmatch
import sys

import torch
import wavetile

from tools.measure.contests import CONTESTS, Contest
from tools.measure.stopwatch import Work, time_in_turn

# Both sides round to bf16, whose unit is 2^-8, and some peers do so more than once.
TOLERANCE = 0.01


def ours(contest: Contest, schedule: str) -> Work:
    kernel = wavetile.Kernel(contest.spec + (f"\nschedule {schedule}" if schedule else ""))

    def work(copy: int) -> object:
        return kernel(**contest.inputs[copy])

    expected = next(iter(contest.peers.values()))(0).float()
    error = float((kernel(**contest.inputs[0]).float() - expected).norm() / expected.norm())
    if not error < TOLERANCE:
        raise ValueError(f"the result differs from the peer's by {error:.3g} of its norm")
    return work


def hold(name: str, schedules: list[str]) -> bool:
    """Prints a contest's rows. Returns whether every kernel of ours ran and was right."""
    contest = CONTESTS[name]()
    works: dict[str, Work] = {}
    for schedule in schedules:
        try:
            works[f"wavetile {schedule}".strip()] = ours(contest, schedule)
        except (ValueError, wavetile.Error) as error:
            print(f"{name} {schedule}: {error}", file=sys.stderr)
    times = time_in_turn(works | contest.peers)
    best = min((times[label].median_us for label in works), default=None)
    for label, (us, low, high) in times.items():
        ratio = f"{us / best:.2f}" if best and label in contest.peers else ""
        cells = (
            name,
            label,
            f"{us:.1f}",
            f"{low:.1f} to {high:.1f}",
            f"{contest.flops / us / 1e6:.0f}",
        )
        print(f"| {' | '.join(cells)} | {ratio} |", flush=True)
    return len(works) == len(schedules)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.measure", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help=", ".join(CONTESTS))
    parser.add_argument(
        "--schedule", action="append", default=[""], help="also time these settings; repeatable"
    )
    arguments = parser.parse_args()
    for pattern in arguments.patterns:
        if not fnmatch.filter(CONTESTS, pattern):
            parser.error(f"no job matches {pattern!r}; they are {', '.join(CONTESTS)}")
    if not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU")

    torch.manual_seed(0)
    print(f"Measured on an {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}.\n")
    print("| Job | By | µs | Middle 80% | TFLOP/s | Our speed over theirs |")
    print("|---|---|--:|--:|--:|--:|")
    names = [name for pattern in arguments.patterns for name in fnmatch.filter(CONTESTS, pattern)]
    results = [hold(name, arguments.schedule) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
