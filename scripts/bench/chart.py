"""Draw docs/speed.svg from the training rows of the first table in docs/benchmarks.md."""

import html
import math
import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 280, 56, 620, 16, 236
TICKS = [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10000]


def measured() -> list[tuple[str, float, float]]:
    table = re.search(r"(?ms)^\| Train \|.*?^(?=\| \w)", (DOCS / "benchmarks.md").read_text())[0]
    rows = [[cell.strip() for cell in line.split("|")[2:]] for line in table.splitlines()]
    return [(tool, float(seconds), float(f1)) for tool, seconds, _, f1, *_ in rows if not re.search("-p 1|AVX", tool)]


def draw(points: list[tuple[str, float, float]]) -> str:
    low, high = math.floor(2 * min(f1 for *_, f1 in points)) / 2, math.ceil(2 * max(f1 for *_, f1 in points)) / 2

    times = [seconds for _, seconds, _ in points]
    ticks = [tick for tick in TICKS if min(times) / 5 < tick < 5 * max(times)]

    def x(seconds: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * math.log(seconds / ticks[0], ticks[-1] / ticks[0]), 1)

    def y(f1: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (f1 - low) / (high - low), 1)

    def text(left: float, top: float, words: object, anchor: str = "middle", colour: str = "#555") -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{html.escape(str(words))}</text>'

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>']
    for seconds in ticks:
        parts += [f'<path d="M{x(seconds)} {TOP}V{BOTTOM}" stroke="#eee"/>', text(x(seconds), BOTTOM + 16, seconds)]
    for f1 in (low + step / 2 for step in range(round(2 * (high - low)) + 1)):
        parts += [f'<path d="M{LEFT} {y(f1)}H{RIGHT}" stroke="#eee"/>', text(LEFT - 6, y(f1) + 4, f1, "end")]
    for tool, seconds, f1 in points:
        colour = "#1971c2" if tool.startswith("cnf") else "#c2410c"
        place = (x(seconds) - 9, y(f1) + 4, "end") if "perceptron" in tool else (x(seconds), y(f1) - 9, "middle")
        place = (x(seconds) + 9, y(f1) + 4, "start") if "SGD" in tool else place
        parts += [
            f'<circle cx="{x(seconds)}" cy="{y(f1)}" r="5" fill="{colour}"/>',
            text(*place[:2], tool, place[2], colour),
        ]
    parts += [
        text((LEFT + RIGHT) / 2, HEIGHT - 8, "Seconds to train on CoNLL-2000"),
        text(14, (TOP + BOTTOM) / 2 - 20, "F1"),
    ]
    attributes = f'width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>'
    return "\n".join([opening, *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw(measured()))
