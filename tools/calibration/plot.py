"""Predicted against measured time, as SVG."""

import math
from collections.abc import Sequence
from html import escape

from .measurements import Comparison
from .report import grouped

LEFT, TOP, SIDE = 64, 36, 480
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
BAND = 1.15


def text(x: float, y: float, words: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{escape(words)}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.2" fill="{colour}" fill-opacity="0.8"/>'


def plot(comparisons: Sequence[Comparison], title: str) -> str:
    times = [us for each in comparisons for us in (each.measurement.us, each.predicted_us)]
    low, high = min(times) / 1.5, max(times) * 1.5

    def x(us: float) -> float:
        return LEFT + SIDE * math.log(us / low) / math.log(high / low)

    def y(us: float) -> float:
        return TOP + SIDE + LEFT - x(us)

    def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
        return f'<path d="M{x(x1):.1f} {y(y1):.1f}L{x(x2):.1f} {y(y2):.1f}" {style}/>'

    middle = TOP + SIDE / 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + SIDE + 16}" '
        f'height="{TOP + SIDE + 48}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT + SIDE / 2, 22, title),
        text(LEFT + SIDE / 2, TOP + SIDE + 38, "measured µs"),
        text(16, middle, "simulated µs", extra=f' transform="rotate(-90 16 {middle})"'),
    ]
    for power in range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1):
        us = 10**power
        parts += [
            line(us, low, us, high, 'stroke="#ddd"'),
            line(low, us, high, us, 'stroke="#ddd"'),
            text(x(us), TOP + SIDE + 16, f"{us:,}"),
            text(LEFT - 6, y(us) + 4, f"{us:,}", "end"),
        ]
    dashed = 'stroke="#999" stroke-dasharray="3 3"'
    parts += [
        f'<rect x="{LEFT}" y="{TOP}" width="{SIDE}" height="{SIDE}" fill="none" stroke="#555"/>',
        line(low, low, high, high, 'stroke="#555"'),
        line(low, low * BAND, high / BAND, high, dashed),
        line(low * BAND, low, high, high / BAND, dashed),
        text(LEFT + SIDE - 10, TOP + SIDE - 10, f"dashed: a factor of {BAND}", "end"),
    ]
    groups = grouped(comparisons, lambda c: f"{c.measurement.family} on {c.measurement.gpu}")
    for place, (name, members) in enumerate(groups.items()):
        colour, height = COLOURS[place % len(COLOURS)], TOP + 18 * (place + 1)
        parts += [dot(LEFT + 16, height, colour), text(LEFT + 26, height + 4, name, "start")]
        parts += [dot(x(each.measurement.us), y(each.predicted_us), colour) for each in members]
    return "\n".join([*parts, "</svg>\n"])
