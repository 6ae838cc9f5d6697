"""Our time over a peer's, a bar for each shape, as SVG."""

from collections.abc import Mapping

from ...calibration.plot import text

LEFT, TOP, UNIT, ROW = 330, 52, 300, 18
WIDEST = 1.25


def plot(ratios: Mapping[str, float], title: str, subtitle: str) -> str:
    widest = max(WIDEST, *ratios.values())
    width, bottom = LEFT + round(UNIT * widest) + 50, TOP + ROW * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(width / 2, 20, title),
        text(width / 2, 38, subtitle, extra=' fill="#555"'),
    ]
    for row, (name, ratio) in enumerate(ratios.items()):
        y, colour = TOP + ROW * row, "#0072b2" if ratio <= 1 else "#d55e00"
        parts += [
            text(LEFT - 8, y + 12, name, "end"),
            f'<rect x="{LEFT}" y="{y + 2}" width="{UNIT * ratio:.1f}" height="{ROW - 4}" '
            f'fill="{colour}"/>',
            text(LEFT + 6, y + 13, f"{ratio:.2f}", "start", ' fill="white"'),
        ]
    parts += [
        f'<path d="M{LEFT + UNIT} {TOP}V{bottom + 4}" stroke="#555"/>',
        text(LEFT + UNIT, bottom + 18, "equal"),
    ]
    return "\n".join([*parts, "</svg>\n"])
