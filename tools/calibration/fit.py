"""Fits the model's free parameters by damped Gauss-Newton steps on their logarithms."""

import math
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..peers.description import PeerError
from .measurements import Comparison, Measurement

# Where every fit starts, and what it is drawn back to: published values, or round guesses.
PRIORS = {
    "gfx942.dense_ghz[CO_INPUT_I8]": 1.2,
    "gfx942.mall_ns": 100,
    "gfx942.hbm_ns": 290,
    "gfx942.launch_us": 2.5,
    "gfx942_80.peak_ghz": 1.42,
    "gfx942_80.hbm_tbs": 2.6,
    "gfx950.dense_ghz[CO_INPUT_BF16]": 1.5,
    "gfx950.dense_ghz[CO_INPUT_FP6_FP4]": 1.45,
    "gfx950.mall_ns": 150,
    "gfx950.hbm_ns": 350,
    "gfx950.fabric_tbs": 8,
    "gfx950.launch_us": 2.5,
    "throttling_load": 0.2,
    "queueing": 0.5,
    "shared_wait": 0.5,
    "store_cost": 4.9,
    "write_back_cost": 1,
    "atomic_cost": 4,
    "dispatch_ns": 300,
    "fetch_ns_per_kib": 30,
    "clear_us": 1.5,
}
PRIOR_SPREAD = 0.4  # of a parameter's logarithm
NOISE = 0.08  # of a time's logarithm; larger residuals count only in proportion
SHORT_WEIGHT = 0.5
PROBE = 0.1  # the step for derivatives, wide enough to span the model's roughness
STEPS = 4
FOLDS = 4

Values = dict[str, float]


class Predictor:
    """Holds the traces of the measurements' launches, and replays them under any parameters."""

    def __init__(self, program: Path, measurements: Sequence[Measurement]) -> None:
        self._places = {each.number: place for place, each in enumerate(measurements)}
        self._process = subprocess.Popen(
            [program, *(each.launch for each in measurements)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.committed = dict(zip(self._read(), map(float, self._read()), strict=True))
        self._known: dict[tuple[int, tuple[float, ...]], float] = {}

    def _read(self) -> list[str]:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise PeerError("the predictor has stopped")
        return line.split()

    def predict(self, values: Values, rows: Sequence[Measurement]) -> list[float]:
        keys = [
            (row.number, tuple(value for name, value in values.items() if bears_on(name, row)))
            for row in rows
        ]
        if new := [key for key in keys if key not in self._known]:
            numbers = [values.get(name, value) for name, value in self.committed.items()]
            places = [self._places[number] for number, _ in new]
            print(*numbers, *places, file=self._process.stdin, flush=True)
            self._known.update(zip(new, map(float, self._read()), strict=True))
        return [self._known[key] for key in keys]

    def close(self) -> None:
        self._process.communicate()


def bears_on(name: str, measurement: Measurement) -> bool:
    """False only if it cannot, which saves replays."""
    product, dot, member = name.partition(".")
    is_small = measurement.gpu == "gfx942@80"
    if product == "gfx942_80":
        return is_small
    if member == "dense_ghz[CO_INPUT_FP6_FP4]" and measurement.family != "mxfp4":
        return False
    return not dot or product == measurement.row.arch


def solve(matrix: list[list[float]], vector: list[float]) -> list[float]:
    """Gauss-Jordan elimination, for a positive definite matrix."""
    rows = [[*row, value] for row, value in zip(matrix, vector, strict=True)]
    for i in range(len(rows)):
        pivot = rows[i] = [cell / rows[i][i] for cell in rows[i]]
        for j, row in enumerate(rows):
            if j != i:
                rows[j] = [cell - row[i] * part for cell, part in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


def residuals(predictor: Predictor, values: Values, rows: Sequence[Measurement]) -> list[float]:
    times = predictor.predict(values, rows)
    return [math.log(us / row.us) for us, row in zip(times, rows, strict=True)]


def weight(row: Measurement) -> float:
    return SHORT_WEIGHT if row.is_short else 1


def loss(predictor: Predictor, values: Values, rows: Sequence[Measurement]) -> float:
    misfits = zip(rows, residuals(predictor, values, rows), strict=True)
    return sum(2 * weight(row) * math.hypot(1, r / NOISE) for row, r in misfits) + sum(
        (math.log(values[name] / prior) / PRIOR_SPREAD) ** 2 for name, prior in PRIORS.items()
    )


def find_step(predictor: Predictor, values: Values, rows: Sequence[Measurement]) -> list[float]:
    base = residuals(predictor, values, rows)
    slopes = []
    for name, value in values.items():
        moved = residuals(predictor, values | {name: value * math.exp(PROBE)}, rows)
        slopes.append([(after - before) / PROBE for after, before in zip(moved, base, strict=True)])
    weights = [
        weight(row) / math.hypot(1, r / NOISE) / NOISE**2 for row, r in zip(rows, base, strict=True)
    ]

    def dot(left: list[float], right: list[float]) -> float:
        return sum(w * a * b for w, a, b in zip(weights, left, right, strict=True))

    matrix = [[dot(a, b) + (a is b) / PRIOR_SPREAD**2 for b in slopes] for a in slopes]
    gradient = [
        dot(slope, base) + math.log(value / PRIORS[name]) / PRIOR_SPREAD**2
        for slope, (name, value) in zip(slopes, values.items(), strict=True)
    ]
    return solve(matrix, [-part for part in gradient])


def fit(predictor: Predictor, rows: Sequence[Measurement]) -> Values:
    values: Values = dict(PRIORS)
    for _ in range(STEPS):
        step = dict(zip(values, find_step(predictor, values, rows), strict=True))
        tries = [
            {name: float(f"{values[name] * math.exp(part * step[name]):.3g}") for name in values}
            for part in (0, 0.5, 1, 1.5)
        ]
        values = min(tries, key=lambda each: loss(predictor, each, rows))
    return values


def deal_folds(rows: Sequence[Measurement]) -> list[list[Measurement]]:
    """All rows of one code object on one GPU fall into one fold."""
    groups = sorted({(row.gpu, row.row.code_object) for row in rows})
    return [
        [row for row in rows if (row.gpu, row.row.code_object) in groups[fold::FOLDS]]
        for fold in range(FOLDS)
    ]


def hold_out(predictor: Predictor, rows: Sequence[Measurement]) -> list[Comparison]:
    """Predicts each fold with parameters that were fitted, from the priors, to the others."""
    comparisons: list[Comparison] = []
    for fold in filter(None, deal_folds(rows)):
        values = fit(predictor, [row for row in rows if row not in fold])
        comparisons += map(Comparison, fold, predictor.predict(values, fold))
    return sorted(comparisons, key=lambda each: each.measurement.number)
