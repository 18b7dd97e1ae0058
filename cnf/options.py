"""The options that shape a model or its training, each declared once for every way of giving it."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple

from cnf.errors import OptionError

Parser = Callable[[Any], Any]


class Flag(NamedTuple):
    parse: Parser  # takes text or a Python value, and raises ValueError with what it wants instead
    metavar: str
    help: str
    short: str = ""


def whole(least: int, most: int = 2**31 - 1) -> Parser:
    def parse(value: Any) -> int:
        if not str(value).removeprefix("-").isdecimal() or not least <= int(value) <= most:
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(value)

    return parse


def real(wanted: str, fits: Callable[[float], bool]) -> Parser:
    def parse(value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number) or not fits(number):
            raise ValueError(f"a number {wanted}")
        return number

    return parse


def one_of(*names: str) -> Parser:
    def parse(value: Any) -> str:
        for name in names:
            if name.lower() == str(value).lower():
                return name
        raise ValueError("one of " + ", ".join(names))

    return parse


POSITIVE = real("above 0", lambda number: number > 0)
NOT_NEGATIVE = real("of at least 0", lambda number: number >= 0)
MARGIN = real("from 0 to 20", lambda number: 0 <= number <= 20)
RATE = real("above 0 and at most 100", lambda number: 0 < number <= 100)


class Options(NamedTuple):
    algorithm: Annotated[
        str, Flag(one_of("CNF", "CRF-SGD"), "NAME", "CNF, or CRF-SGD: the same with no line gates.", "-a")
    ] = "CNF"
    freq: Annotated[int, Flag(whole(1), "N", "Keep the features that occur at least N times.", "-f")] = 1
    maxiter: Annotated[
        int | None, Flag(whole(0), "N", "Make at most N passes; by default, fewer for more data.", "-m")
    ] = None
    eta: Annotated[
        float, Flag(NOT_NEGATIVE, "X", "Stop once a pass gains less than X of the first pass's loss.", "-e")
    ] = 0.0001
    cost: Annotated[float | None, Flag(POSITIVE, "C", "The same as --l2 1/C.", "-c")] = None
    l1: Annotated[float, Flag(NOT_NEGATIVE, "X", "Add X·Σ|w| to the summed loss.")] = 0.0
    l2: Annotated[float, Flag(NOT_NEGATIVE, "X", "Add X·Σw²/2 to the summed loss.")] = 0.0
    rate: Annotated[float | None, Flag(RATE, "X", "The first learning rate: 2 with gates, 0.8 without.")] = (
        None
    )
    margin: Annotated[float, Flag(MARGIN, "X", "Train each gold label to win by X (a softmax margin).")] = 0.0
    seed: Annotated[int, Flag(whole(0), "N", "Seed the order of the sentences.")] = 0


FLAGS: dict[str, Flag] = {name: kind.__metadata__[0] for name, kind in Options.__annotations__.items()}


def long_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_option(name: str, value: Any) -> Any:
    if name not in FLAGS:
        raise OptionError(f"there is no option {long_name(name)}")
    try:
        return FLAGS[name].parse(value)
    except ValueError as wanted:
        raise OptionError(f"{long_name(name)} must be {wanted}, not '{value}'") from None


def choose_options(given: Mapping[str, Any]) -> Options:
    """Options from the values that a user gave. None means not given."""
    chosen = {name: parse_option(name, value) for name, value in given.items() if value is not None}
    if "cost" in chosen:
        if "l2" in chosen:
            raise OptionError("-c and --l2 set the same penalty; give one of them")
        chosen["l2"] = 1 / chosen["cost"]
    return Options(**chosen)
