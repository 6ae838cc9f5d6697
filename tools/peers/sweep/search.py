"""Hill climbing. Its only state is the trials made, so it can stop and resume anywhere."""

from .space import Space
from .trials import Contest, Trials

# Leaders under an earlier model that join the starts.
CARRIED_OVER = 3
# Smaller gains are kept, but are not worth another look at every neighbour.
LEAST_GAIN = 0.005


def summit(times: dict[str, float]) -> str | None:
    """The last trial that was clearly faster than the summit before it."""
    best, best_us = None, float("inf")
    for settings, us in times.items():
        if us < best_us * (1 - LEAST_GAIN):
            best, best_us = settings, us
    return best


def next_settings(space: Space, contest: Contest, trials: Trials) -> str | None:
    """None once every start and every neighbour of the summit has been tried."""
    times = trials.times[contest]
    candidates = [*trials.earlier_leaders(contest, CARRIED_OVER), *space.starts(contest.problem)]
    if best := summit(times):
        candidates += space.neighbours(contest.problem, best)
    return next((settings for settings in candidates if settings not in times), None)
