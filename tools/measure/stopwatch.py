"""Times several ways of doing one job in turn, so that all meet the same clock and temperature."""

import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

Work = Callable[[int], Any]  # does the job on this copy of the inputs

COPIES = 4  # used in turn, so that none is still in the L2 when it is next read
WARM_ROUNDS, ROUNDS = 3, 15
SAMPLE_MS = 10


class Time(NamedTuple):
    median_us: float
    low_us: float  # the lowest and the highest decile
    high_us: float


def _capture(work: Work) -> Any:
    """A graph leaves out the host's share, for the peers as for us."""
    for copy in range(COPIES):
        work(copy)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for copy in range(COPIES):
            work(copy)
    return graph


def _sample_us(graph: Any, replays: int) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    graph.replay()  # keeps the GPU busy while the rest is queued
    start.record()
    for _ in range(replays):
        graph.replay()
    end.record()
    end.synchronize()
    return float(1000 * start.elapsed_time(end) / replays / COPIES)


def time_in_turn(works: dict[str, Work]) -> dict[str, Time]:
    graphs = {name: _capture(work) for name, work in works.items()}
    replays = {
        name: max(1, round(1000 * SAMPLE_MS / COPIES / _sample_us(graph, 1)))
        for name, graph in graphs.items()
    }
    samples: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(WARM_ROUNDS + ROUNDS):
        for name, graph in graphs.items():
            samples[name].append(_sample_us(graph, replays[name]))
    deciles = {name: statistics.quantiles(us[WARM_ROUNDS:], n=10) for name, us in samples.items()}
    return {name: Time(each[4], each[0], each[-1]) for name, each in deciles.items()}
