"""The options that shape a model or its training, each declared once for every way of giving it."""

import codecs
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


def switch(value: Any) -> bool:
    return one_of("yes", "true", "on", "no", "false", "off")(value) in ("yes", "true", "on")


def codec(value: Any) -> str:
    try:
        "".encode(str(value))
    except (LookupError, ValueError):
        raise ValueError("the name of an encoding, such as utf-16, euc-jp or latin-1") from None
    return codecs.lookup(str(value)).name


POSITIVE = real("above 0", lambda number: number > 0)
NOT_NEGATIVE = real("of at least 0", lambda number: number >= 0)
RATE = real("above 0 and at most 100", lambda number: 0 < number <= 100)
MARGIN = real("from 0 to 20", lambda number: 0 <= number <= 20)
SHARE = real("of at least 0 and below 1", lambda number: 0 <= number < 1)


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
    rate: Annotated[
        float | None, Flag(RATE, "X", "The first learning rate; the default suits the model.")
    ] = None
    margin: Annotated[float, Flag(MARGIN, "X", "Train each gold label to win by X (a softmax margin).")] = 0.0
    dropout: Annotated[float, Flag(SHARE, "P", "In training, leave out this share of the features.")] = 0.0
    hidden: Annotated[int, Flag(whole(0, 4096), "N", "Add a layer of N gates that see the input.")] = 0
    activation: Annotated[str, Flag(one_of("relu", "logistic"), "NAME", "Those gates: relu or logistic.")] = (
        "relu"
    )
    hidden_dropout: Annotated[float, Flag(SHARE, "P", "In training, leave out this share of them.")] = 0.1
    direct: Annotated[bool, Flag(switch, "", "Let features score labels directly, beside those gates.")] = (
        True
    )
    scheme: Annotated[
        str,
        Flag(
            one_of("file", "bioes", "none"), "NAME", "Keep to the file's scheme, use bioes inside, or none."
        ),
    ] = "file"
    max_size: Annotated[float | None, Flag(POSITIVE, "MB", "Drop the weakest features to fit this size.")] = (
        None
    )
    encoding: Annotated[str | None, Flag(codec, "NAME", "The data's encoding, where it is not UTF-8.")] = None
    seed: Annotated[int, Flag(whole(0), "N", "Seed the order of the sentences and all other chance.")] = 0


FLAGS: dict[str, Flag] = {name: kind.__metadata__[0] for name, kind in Options.__annotations__.items()}


def long_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_option(name: str, value: Any) -> Any:
    if name not in FLAGS:
        raise OptionError(f"there is no training option {long_name(name)}")
    try:
        return FLAGS[name].parse(value)
    except ValueError as wanted:
        raise OptionError(f"{long_name(name)} must be {wanted}, not '{value}'") from None


def parse_setting(words: list[str]) -> dict[str, Any]:
    """What follows `set` on a template line: NAME VALUE, or for a switch just NAME or no-NAME."""
    name = words[0].removeprefix("--").replace("-", "_") if words else ""
    if name in ("vectors", "dev", "init"):
        raise OptionError(f"a template cannot name a file; give {long_name(name)} on the command line")
    plain = name.removeprefix("no_")
    if len(words) == 1 and plain in FLAGS and FLAGS[plain].parse is switch:
        return {plain: name == plain}
    if len(words) != 2:
        raise OptionError("a set line has the form 'set NAME VALUE'")
    return {name: parse_option(name, words[1])}


def _with_cost(values: dict[str, Any]) -> dict[str, Any]:
    if "cost" in values and "l2" in values:
        raise OptionError("-c and --l2 set the same penalty; give one of them")
    if "cost" in values or "l2" in values:
        return {"cost": None, "l2": 1 / values.get("cost", 1)} | values
    return values


def choose_options(given: Mapping[str, Any], settings: Mapping[str, Any]) -> Options:
    """What the user gave, where it is not None, wins over a template's settings."""
    chosen = {name: parse_option(name, value) for name, value in given.items() if value is not None}
    options = Options(**_with_cost(dict(settings)) | _with_cost(chosen))
    if not options.direct and not options.hidden:
        raise OptionError("--no-direct leaves features no way to the labels; add --hidden N")
    return options
