"""Draw docs/speed.svg from the training rows of the first table in docs/benchmarks.md."""

import html
import math
import re
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[2] / "docs"
WIDTH, HEIGHT = 640, 280
LEFT, RIGHT = 56, 620  # the edges of the plot
TOP, BOTTOM = 16, 236
TICKS = [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10000]
TICK_REACH = 5  # the axis takes the ticks within this factor of the times
F1_SPACING = 0.5
# From the row of the task Train up to the next row that names a task
TRAINING_ROWS = re.compile(r"^\| Train \|.*?^(?=\| \w)", re.MULTILINE | re.DOTALL)
LEFT_OUT = re.compile("-p 1|AVX")  # runs that repeat another with less hardware


class Point(NamedTuple):
    tool: str
    seconds: float
    f1: float


class Axes(NamedTuple):
    """The ticks of each axis. Time is on a log scale."""

    times: list[float]
    scores: list[float]

    def x(self, seconds: float) -> float:
        first, last = self.times[0], self.times[-1]
        return round(LEFT + (RIGHT - LEFT) * math.log(seconds / first, last / first), 1)

    def y(self, f1: float) -> float:
        low, high = self.scores[0], self.scores[-1]
        return round(BOTTOM - (BOTTOM - TOP) * (f1 - low) / (high - low), 1)


def measured() -> list[Point]:
    table = TRAINING_ROWS.search((DOCS / "benchmarks.md").read_text())[0]
    points = []
    for line in table.splitlines():
        _task, tool, seconds, _ratio, f1, *_ = (cell.strip() for cell in line.split("|")[1:])
        if not LEFT_OUT.search(tool):
            points.append(Point(tool, float(seconds), float(f1)))
    return points


def axes_for(points: list[Point]) -> Axes:
    times = [point.seconds for point in points]
    time_ticks = [tick for tick in TICKS if min(times) / TICK_REACH < tick < TICK_REACH * max(times)]
    lowest = math.floor(min(point.f1 for point in points) / F1_SPACING)
    highest = math.ceil(max(point.f1 for point in points) / F1_SPACING)
    return Axes(time_ticks, [tick * F1_SPACING for tick in range(lowest, highest + 1)])


def text(left: float, top: float, words: object, anchor: str = "middle", colour: str = "#555") -> str:
    return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{html.escape(str(words))}</text>'


def grid(axes: Axes) -> list[str]:
    parts = []
    for seconds in axes.times:
        x = axes.x(seconds)
        parts += [f'<path d="M{x} {TOP}V{BOTTOM}" stroke="#eee"/>', text(x, BOTTOM + 16, seconds)]
    for f1 in axes.scores:
        y = axes.y(f1)
        parts += [f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#eee"/>', text(LEFT - 6, y + 4, f1, "end")]
    return parts


def labelled_dot(point: Point, axes: Axes) -> list[str]:
    """The label stands above, but for two close neighbours, whose labels go to either side."""
    x, y = axes.x(point.seconds), axes.y(point.f1)
    colour = "#1971c2" if point.tool.startswith("cnf") else "#c2410c"
    if "SGD" in point.tool:
        label = text(x + 9, y + 4, point.tool, "start", colour)
    elif "perceptron" in point.tool:
        label = text(x - 9, y + 4, point.tool, "end", colour)
    else:
        label = text(x, y - 9, point.tool, "middle", colour)
    return [f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>', label]


def draw(points: list[Point]) -> str:
    axes = axes_for(points)
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>', *grid(axes)]
    for point in points:
        parts += labelled_dot(point, axes)
    parts += [
        text((LEFT + RIGHT) / 2, HEIGHT - 8, "Seconds to train on CoNLL-2000"),
        text(14, (TOP + BOTTOM) / 2 - 20, "F1"),
    ]
    attributes = f'width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>'
    return "\n".join([opening, *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw(measured()))
