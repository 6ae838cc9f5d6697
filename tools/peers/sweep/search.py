"""Hill climbing. Its only state is the trials made, so it can stop and resume anywhere."""

import math
from collections.abc import Iterator

from .space import Problem, Space
from .trials import Contest, Trials

# Leaders under an earlier model that join the starts.
CARRIED_OVER = 3
# The fastest starts, each of which is climbed from, since one climb may end on a low hill.
CLIMBS = 4
# Smaller gains are kept, but are not worth another look at every neighbour.
LEAST_GAIN = 0.005


def climb(space: Space, problem: Problem, times: dict[str, float], at: str) -> Iterator[str]:
    """The settings that a climb looks at. It moves to the first that is clearly faster."""
    for settings in space.neighbours(problem, at):
        yield settings
        if times[settings] < times[at] * (1 - LEAST_GAIN):
            yield from climb(space, problem, times, settings)
            return


def route(space: Space, contest: Contest, trials: Trials) -> Iterator[str]:
    """It can go on only past settings that have been tried."""
    times = trials.times[contest]
    starts = [*trials.earlier_leaders(contest, CARRIED_OVER), *space.starts(contest.problem)]
    yield from starts
    usable = (start for start in dict.fromkeys(starts) if math.isfinite(times[start]))
    for start in sorted(usable, key=times.__getitem__)[:CLIMBS]:
        yield from climb(space, contest.problem, times, start)


def next_settings(space: Space, contest: Contest, trials: Trials) -> str | None:
    """None once every climb has ended."""
    tried = trials.times[contest]
    return next((each for each in route(space, contest, trials) if each not in tried), None)
