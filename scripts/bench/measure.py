"""Run commands and measure them.

This process imports nothing large and holds no corpus: a child's peak memory starts at its parent's.
"""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

CORPORA = Path(os.environ.get("CNF_CORPORA", "corpora"))
Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(command: Command, output: Path | None = None, env: dict[str, str] | None = None) -> Cost:
    """The whole process, unless it reports the time of a part as `seconds: X` on standard error."""
    with (output or Path(os.devnull)).open("wb") as file:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.PIPE, env=os.environ | (env or {}))
        messages = process.stderr.read().decode(errors="replace") if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{messages}")
    if reported := re.search(r"^seconds: (\S+)$", messages, re.MULTILINE):
        seconds = float(reported[1])
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, usage.ru_maxrss * bytes_per_unit / 1e6)


def summary(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def score(tagged: Path, figure: str = "FB1", options: Sequence[str] = ()) -> float:
    report = subprocess.check_output(["conlleval", "-q", *options, tagged], text=True)
    return float(re.findall(figure + r": +([\d.]+)", report)[0])


def repeated(source: Path, times: int, target: Path) -> Path:
    text = source.read_bytes().rstrip(b"\n") + b"\n\n"
    with target.open("wb") as file:
        for _ in range(times):
            file.write(text)
    return target


def peer(*arguments: str | Path) -> Command:
    return [sys.executable, Path(__file__).with_name("crfsuite_peer.py"), *arguments]


def call(*arguments: str | Path) -> Command:
    return [sys.executable, Path(__file__).with_name("calls.py"), *arguments]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
