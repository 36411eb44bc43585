"""Draws each row's speed as a bar in SVG."""

import math
from html import escape

from .results import LEAST_SPEED, Results, label

WIDTH, LINE, MARGIN = 1030, 20, 16
PLOT_LEFT, PLOT_RIGHT, PLOT_TOP = 400, 790, 84
INK, FAINT, GRID = "#1f2328", "#59636e", "#d8dee4"
AT_TARGET, SHORT, SLOW = "#0b6bcb", "#9db7d3", "#d1590b"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK) -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" fill="{fill}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{fill}"/>'


def draw_heading(machine: str) -> list[str]:
    title = f"The fastest peer's time over Family's: {machine}"
    parts = [f'<g font-size="15" font-weight="bold">{text(MARGIN, 26, title)}</g>']
    keys = [(AT_TARGET, 14, "at its target"), (SHORT, 14, "short of it")]
    keys += [(SLOW, 14, f"under {LEAST_SPEED}"), (INK, 2, "target")]
    for index, (fill, width, meaning) in enumerate(keys):
        x = MARGIN + 115 * index
        parts += [box(x, 39, width, 12, fill), text(x + width + 6, 49, meaning, fill=FAINT)]
    return parts


def draw(results: Results) -> str:
    """Bars start at 1 on a logarithmic scale, so a loss is as long as the win that it cancels."""
    values = [value for o in results.outcomes for value in (o.speed() or 1, o.row.target)]
    low, high = math.floor(math.log2(min([0.5, *values]))), math.ceil(math.log2(max([2, *values])))

    def place(speed: float) -> float:
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * (math.log2(speed) - low) / (high - low)

    plot_height = LINE * len(results.outcomes)
    parts = draw_heading(results.machine)
    for power in range(low, high + 1):
        x = place(2**power)
        parts.append(box(x - 0.5, PLOT_TOP, 1, plot_height, GRID if power else FAINT))
        parts.append(text(x, PLOT_TOP - 6, f"{2**power:g}x", "middle", FAINT))
    for index, outcome in enumerate(results.outcomes):
        top, speed, target = PLOT_TOP + LINE * index, outcome.speed(), outcome.row.target
        parts.append(text(MARGIN + 14, top + 14, str(outcome.number), "end", FAINT))
        parts.append(text(MARGIN + 22, top + 14, label(outcome.row)))
        if speed:
            left, right = sorted([place(1), place(speed)])
            fill = AT_TARGET if speed >= target else SHORT if speed >= LEAST_SPEED else SLOW
            parts.append(box(left, top + 4, right - left, 12, fill))
            parts.append(text(PLOT_RIGHT + 42, top + 14, f"{speed:.2f}", "end"))
            parts.append(text(PLOT_RIGHT + 50, top + 14, outcome.peers()[0][0], fill=FAINT))
        else:
            parts.append(text(PLOT_RIGHT + 50, top + 14, "no valid result", fill=SLOW))
        parts.append(box(place(target) - 1, top + 2, 2, 16, INK))
    bottom = PLOT_TOP + plot_height + 8
    for line in results.summarize():
        bottom += LINE
        parts.append(text(MARGIN, bottom, line))
    height = bottom + MARGIN
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        f'width="{WIDTH}" font-family="Helvetica, Arial, sans-serif" font-size="12">'
    )
    return "\n".join([opening, box(0, 0, WIDTH, height, "white"), *parts, "</svg>\n"])
