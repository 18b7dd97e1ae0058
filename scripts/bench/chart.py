"""Draw docs/speed.svg from the first table in docs/benchmarks.md: a panel for each job."""

import html
import math
import re
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[2] / "docs"
PANEL_WIDTH, HEIGHT = 420, 300
LEFT, RIGHT = 44, 400  # the edges of a panel's plot
TOP, BOTTOM = 36, 256
F1_SPACINGS = 0.2, 0.5, 1, 2, 5, 10
MOST_F1_TICKS = 6
SPEED_NAMES = {2: "100", 3: "1,000", 4: "10,000", 5: "100,000", 6: "1 million", 7: "10 million"}  # by power of ten
ROW = re.compile(r"\| (.*?) ?\| (.+) \| ([\d.]+) \| ([\d,]+) \|")


class Point(NamedTuple):
    tool: str
    f1: float
    speed: float


class Axes(NamedTuple):
    """The ticks of each axis. Speed is on a log scale."""

    powers: range
    scores: list[float]

    def x(self, speed: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (math.log10(speed) - self.powers[0]) / (len(self.powers) - 1), 1)

    def y(self, f1: float) -> float:
        low, high = self.scores[0], self.scores[-1]
        return round(BOTTOM - (BOTTOM - TOP) * (f1 - low) / (high - low), 1)


def measured() -> dict[str, list[Point]]:
    table = re.search(r"(?m)^(\|.*\n)+", (DOCS / "benchmarks.md").read_text("utf-8"))[0]
    jobs: dict[str, list[Point]] = {}
    for job, tool, f1, speed in ROW.findall(table.replace("`", "")):
        if job:
            points = jobs[job] = []
        points.append(Point(tool, float(f1), float(speed.replace(",", ""))))
    return jobs


def axes_for(points: list[Point]) -> Axes:
    powers = [math.log10(point.speed) for point in points]
    lowest, highest = min(point.f1 for point in points), max(point.f1 for point in points)
    spacing = next(own for own in F1_SPACINGS if (highest - lowest) / own < MOST_F1_TICKS - 1)
    ticks = range(math.ceil(lowest / spacing) - 1, math.floor(highest / spacing) + 2)
    return Axes(range(math.floor(min(powers)), math.ceil(max(powers)) + 1), [round(k * spacing, 1) for k in ticks])


def text(left: float, top: float, words: object, anchor: str = "middle", colour: str = "#555") -> str:
    return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{html.escape(str(words))}</text>'


def grid(axes: Axes) -> list[str]:
    parts = []
    for power in axes.powers:
        x = axes.x(10**power)
        parts += [f'<path d="M{x} {TOP}V{BOTTOM}" stroke="#eee"/>', text(x, BOTTOM + 16, SPEED_NAMES[power])]
    for f1 in axes.scores:
        y = axes.y(f1)
        parts += [f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#eee"/>', text(LEFT - 6, y + 4, f1, "end")]
    return parts


def labelled_dot(point: Point, axes: Axes) -> list[str]:
    """The label stands on the side that has more room."""
    x, y = axes.x(point.speed), axes.y(point.f1)
    colour = "#1971c2" if point.tool.startswith("cnf") else "#c2410c"
    if x < (LEFT + RIGHT) / 2:
        label = text(x + 9, y + 4, point.tool, "start", colour)
    else:
        label = text(x - 9, y + 4, point.tool, "end", colour)
    return [f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>', label]


def panel(job: str, points: list[Point]) -> list[str]:
    axes = axes_for(points)
    middle = (LEFT + RIGHT) / 2
    parts = [text(middle, 20, f"{job}: F1", colour="#000"), text(middle, HEIGHT - 8, "Words tagged in a second")]
    parts += grid(axes)
    for point in points:
        parts += labelled_dot(point, axes)
    return parts


def draw(jobs: dict[str, list[Point]]) -> str:
    size = f'width="{PANEL_WIDTH * len(jobs) + LEFT // 2}" height="{HEIGHT}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">']
    parts.append(f'<rect {size} fill="#fff"/>')
    for number, (job, points) in enumerate(jobs.items()):
        parts += [f'<g transform="translate({number * PANEL_WIDTH})">', *panel(job, points), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw(measured()), "utf-8")
