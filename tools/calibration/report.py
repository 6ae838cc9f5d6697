"""Tables of predicted beside measured times."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence

from .measurements import SHORT_US, Comparison

ROW_HEADING = (
    f"{'row':>4} {'gpu':<10} {'family':<14} {'m':>6} {'n':>6} {'k':>6} "
    f"{'measured us':>11} {'simulated us':>12} {'error':>7}  kernel"
)


def format_row(comparison: Comparison) -> str:
    each, row = comparison.measurement, comparison.measurement.row
    return (
        f"{each.number:>4} {each.gpu:<10} {each.family:<14} {row.m:>6} {row.n:>6} {row.k:>6} "
        f"{each.us:>11.1f} {comparison.predicted_us:>12.1f} {comparison.error:>+7.1%}  "
        f"{each.kernel}"
    )


def as_csv(comparisons: Iterable[Comparison]) -> str:
    lines = ["arch,cus,type,m,n,k,simulated_us,model\n"]
    for each in comparisons:
        row = each.measurement.row
        lines.append(
            f"{row.arch},{row.cu_count},{each.measurement.family},{row.m},{row.n},{row.k},"
            f"{each.predicted_us:.2f},{each.model}\n"
        )
    return "".join(lines)


def percentile(values: Iterable[float], fraction: float) -> float:
    ordered = sorted(values)
    place = fraction * (len(ordered) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return low + (high - low) * (place % 1)


def median_error(comparisons: Iterable[Comparison]) -> float:
    return statistics.median(abs(each.error) for each in comparisons)


def ranks(values: Sequence[float]) -> list[float]:
    """Equal values share the mean of their places."""
    return [
        sum(other < value for other in values) + sum(other == value for other in values) / 2
        for value in values
    ]


def rank_correlation(comparisons: Sequence[Comparison]) -> float | None:
    """Spearman's, between the predicted and the measured FLOP rates."""
    measured = [each.measurement.flops / each.measurement.us for each in comparisons]
    predicted = [each.measurement.flops / each.predicted_us for each in comparisons]
    if len(comparisons) < 3 or len(set(measured)) == 1 or len(set(predicted)) == 1:
        return None
    return statistics.correlation(ranks(measured), ranks(predicted))


def grouped(
    comparisons: Iterable[Comparison], key: Callable[[Comparison], str]
) -> dict[str, list[Comparison]]:
    groups: dict[str, list[Comparison]] = {}
    for each in comparisons:
        groups.setdefault(key(each), []).append(each)
    return dict(sorted(groups.items()))


def format_group(name: str, members: Sequence[Comparison]) -> str:
    errors = [each.error for each in members]
    correlation = rank_correlation(members)
    return (
        f"{name:<28} {len(members):>4} {median_error(members):>7.1%} "
        f"{percentile(map(abs, errors), 0.9):>7.1%} {statistics.median(errors):>+7.1%} "
        f"{'-' if correlation is None else format(correlation, '.3f'):>9}"
    )


def summary(comparisons: Sequence[Comparison]) -> list[str]:
    """The last line leaves out the short rows, unless there are no others."""
    long = [each for each in comparisons if not each.measurement.is_short]
    short = [each for each in comparisons if each.measurement.is_short]
    groups = {
        **grouped(long, lambda each: f"{each.measurement.family} on {each.measurement.gpu}"),
        **grouped(long, lambda each: each.measurement.family),
        **grouped(long, lambda each: each.measurement.gpu),
        f"all of {SHORT_US} us or more": long,
        f"all under {SHORT_US} us": short,
    }
    judged = long or short
    return [
        f"{f'rows of {SHORT_US} us or more':<28} rows  median    90th    bias rank corr",
        *(format_group(name, members) for name, members in groups.items() if members),
        "",
        f"median error {median_error(judged):.1%} over {len(judged)} rows",
    ]
