"""Finds each peer's fastest settings for a list of GEMMs, in simulated time.

It can be stopped at any moment; the same command goes on from there.
"""

import argparse
import math
import sys
from functools import partial
from pathlib import Path

from ..aiter.repository import Repository
from ..checking import Cases, add_options, run_cases
from ..description import PeerError
from ..tables import read_table
from .search import next_settings
from .space import COMPUTE_UNITS, Problem, Space
from .timer import TimerError, simulate
from .trials import Contest, Trials, read_winners, write_winners

BENCH = Path(__file__).parents[2] / "bench"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.peers.sweep", description=__doc__)
    parser.add_argument("--triton", action="store_true", help="needs a Python that has Triton")
    parser.add_argument("--type", choices=("bf16", "fp8"), default="bf16", help="of A and B")
    parser.add_argument("--aiter", type=Repository, metavar="AITER_DIR")
    parser.add_argument("--aiter-commit", default="HEAD", metavar="COMMIT")
    parser.add_argument(
        "--arch", action="append", choices=COMPUTE_UNITS, help="default: gfx942 and gfx950"
    )
    parser.add_argument("--shapes", type=Path, default=BENCH / "shapes.csv", help="has m, n and k")
    parser.add_argument("--winners", type=Path, default=BENCH / "peers.csv")
    parser.add_argument("--trials", type=Path, default=BENCH / "peer-trials.csv")
    parser.add_argument("--check", action="store_true", help="checks the winners' results instead")
    add_options(parser)
    options = parser.parse_args()
    if not options.triton and not options.aiter:
        parser.error("name a peer: --triton, --aiter AITER_DIR or both")
    if options.aiter and options.type != "bf16":
        parser.error("only Triton is swept for fp8; leave out --aiter")
    return options


def read_problems(path: Path, archs: list[str]) -> list[Problem]:
    problems = []
    for line, cells in enumerate(read_table(path), 2):
        sizes = [(cells.get(column) or "").strip() for column in "mnk"]
        if not all(size.isdecimal() and int(size) > 0 for size in sizes):
            raise PeerError(f"{path}:{line}: m, n and k must be positive integers")
        problems += [Problem(arch, COMPUTE_UNITS[arch], *map(int, sizes)) for arch in archs]
    return problems


def chosen_spaces(options: argparse.Namespace) -> list[Space]:
    """Imports only what was asked for, so that AITER can be swept without Triton."""
    spaces: list[Space] = []
    if options.triton:
        from .triton_space import TritonSpace

        spaces.append(TritonSpace(options.type))
    if options.aiter:
        from .aiter_space import AiterSpace

        spaces += [AiterSpace(options.aiter, options.aiter_commit, flag) for flag in (False, True)]
    return spaces


def current_model(wavetile: str, entrants: list[tuple[Space, Problem]]) -> str:
    """The model names itself in every answer, so time any one thing."""
    for space, problem in entrants:
        for settings in space.starts(problem):
            try:
                return simulate(wavetile, space.describe(problem, settings)).model
            except PeerError as error:
                print(f"{space.peer} {settings}: {error}", file=sys.stderr)
    raise PeerError("no peer has a kernel for any of these shapes")


def run_trial(wavetile: str, space: Space, contest: Contest, settings: str, trials: Trials) -> str:
    try:
        description = space.describe(contest.problem, settings)
    except PeerError as error:
        refusal = str(error).splitlines()[0]
        trials.add(contest, settings, math.inf, refusal)
        return refusal
    timing = simulate(wavetile, description)
    if timing.model != contest.model:
        raise TimerError("the timing model changed during the sweep; run it again")
    trials.add(contest, settings, timing.us)
    return f"{timing.us:.2f} us"


def sweep(options: argparse.Namespace) -> None:
    problems = read_problems(options.shapes, options.arch or ["gfx942", "gfx950"])
    trials = Trials(options.trials)
    write_winners(options.winners, trials, {})  # refuses a bad file before the work starts
    entrants = [(space, problem) for space in chosen_spaces(options) for problem in problems]
    model = current_model(options.wavetile, entrants)
    spaces = {
        Contest(space.peer, space.release, problem, model): space for space, problem in entrants
    }
    settled = dict.fromkeys(spaces, False)
    # Contests take turns, so that a sweep which is cut short has been equally fair to all.
    while unsettled := [contest for contest in spaces if not settled[contest]]:
        for contest in unsettled:
            if settings := next_settings(spaces[contest], contest, trials):
                outcome = run_trial(options.wavetile, spaces[contest], contest, settings, trials)
                arch, _, m, n, k = vars(contest.problem).values()
                label = f"{contest.peer} {arch} {m}x{n}x{k} {settings}"
                print(f"[{len(unsettled)} open] {label}: {outcome}", file=sys.stderr)
            settled[contest] = settings is None
        write_winners(options.winners, trials, settled)
    print(f"the winners are in {options.winners}")


def winner_cases(options: argparse.Namespace) -> Cases:
    spaces = {space.peer: space for space in chosen_spaces(options)}
    cases = {}
    for contest, settings in read_winners(options.winners):
        if space := spaces.get(contest.peer):
            arch, _, m, n, k = vars(contest.problem).values()
            name = f"{space.peer}-{arch}-{m}x{n}x{k}"
            cases[name] = partial(space.checked, contest.problem, settings)
    return cases


def main() -> None:
    options = parse_options()
    try:
        if options.check:
            run_cases(winner_cases(options), options)
        else:
            sweep(options)
    except (PeerError, TimerError, OSError, ImportError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(f"stopped; {options.trials} holds the trials so far")


if __name__ == "__main__":
    main()
