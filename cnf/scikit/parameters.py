"""What sklearn-crfsuite's parameters mean for our trainers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cnf.errors import OptionError
from cnf.options.declarations import Options, parse_value
from cnf.options.values import COST, NOT_NEGATIVE, Parser, algorithm_name, real
from cnf.training.settings import choose_options

# CRFsuite's names for its trainers, and our nearest
_ALGORITHMS = {
    "lbfgs": "CRF-L2",
    "l2sgd": "CRF-SGD",
    "ap": "MIRA",
    "averaged-perceptron": "MIRA",
    "pa": "MIRA",
    "passive-aggressive": "MIRA",
    "arow": "MIRA",
}
# CRFsuite's defaults
_C2 = 1.0
_PERIOD = 10
_DELTA = 1e-5
_ENDLESS_STEP = 1e9  # the largest -c
# For a CNF where no trainer and no penalty is named; chosen on the dev sets of seven corpora, from 5 sentences up.
# Without the penalty and the margin, it stops learning once it knows a small corpus by heart.
_DEFAULT_SETTINGS = {"l2": 0.3, "margin": 3.0, "rate": 4.0}


def _algorithm(value: Any) -> str:
    """One of CRFsuite's names in lower case, or one of ours."""
    if str(value).lower() in _ALGORITHMS:
        return str(value).lower()
    try:
        return algorithm_name(value)
    except ValueError as ours:
        raise ValueError(f"one of {', '.join(_ALGORITHMS)}, or {ours}") from None


def _whole(value: Any) -> int:
    """Searches often draw whole numbers as floats."""
    return int(real("without a fraction, from 0 to 1e9", lambda number: 0 <= number <= 1e9 and not number % 1)(value))


# The parameters of CRFsuite's that have an effect
_PARSERS: dict[str, Parser] = {
    "algorithm": _algorithm,
    "min_freq": real("that is finite", lambda _: True),
    "c1": NOT_NEGATIVE,
    "c2": NOT_NEGATIVE,
    "max_iterations": _whole,
    "period": _whole,
    "delta": NOT_NEGATIVE,
    "pa_type": real("that is 0, 1 or 2", lambda number: number in (0, 1, 2)),
    "c": COST,
}


class Limits(NamedTuple):
    """CRFsuite's rules for stopping L-BFGS. They count steps, where our own count each trial of a line search."""

    steps: int = 0  # 0 switches this rule off
    period: int = 0  # likewise
    delta: float = 0.0

    def are_reached(self, losses: Sequence[float]) -> bool:
        """`losses` has one for each step so far."""
        if len(losses) == self.steps:
            return True
        if not 0 < self.period < len(losses):
            return False
        gain = losses[-1 - self.period] - losses[-1]
        return gain < self.delta * losses[-1]


class Plan(NamedTuple):
    options: Options
    fixed: set[str]  # the options that the user chose, which training must not change
    limits: Limits
    min_freq: float


def _parsed(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None."""
    given = [name for name in _PARSERS if parameters[name] is not None]
    return {name: parse_value(_PARSERS[name], name, parameters[name]) for name in given}


def _trainer_options(values: Mapping[str, Any], hidden: int) -> dict[str, Any]:
    """The trainer and its penalties."""
    algorithm = values.get("algorithm")
    is_penalised = "c1" in values or "c2" in values
    if algorithm is None and is_penalised and not hidden:
        algorithm = "lbfgs"
    ours = _ALGORITHMS.get(str(algorithm), algorithm)
    if ours == "MIRA" and (values.get("c1") or values.get("c2")):
        raise OptionError(f"the algorithm {algorithm} takes no c1 or c2; they are for lbfgs and l2sgd")
    c2 = values.get("c2", _C2 if algorithm in ("lbfgs", "l2sgd") else None)
    has_no_slack = ours == "MIRA" and values.get("pa_type") == 0
    return {
        "algorithm": ours,
        "l1": values.get("c1"),
        "l2": None if c2 is None else 2 * c2,
        "cost": _ENDLESS_STEP if has_no_slack else values.get("c"),
        "hidden": hidden,
    }


def _stopping(values: Mapping[str, Any], options: Options) -> tuple[dict[str, Any], Limits]:
    """When the trainer of `options` is to stop, as further options and as limits."""
    iterations = values.get("max_iterations", 0)
    if options.is_online or options.algorithm == "MIRA":
        return {"maxiter": iterations or None, "eta": values.get("delta")}, Limits()
    if "period" not in values and "delta" not in values:
        return {}, Limits(iterations)
    limits = Limits(iterations, values.get("period", _PERIOD), values.get("delta", _DELTA))
    return {"eta": 0}, limits  # CRFsuite's rule takes the place of ours


def plan_training(parameters: Mapping[str, Any]) -> Plan:
    """`parameters` are an estimator's. Its `options` win over the others."""
    values = _parsed(parameters)
    extra = parameters["options"] or {}
    if not isinstance(extra, Mapping):
        raise OptionError(f"options must be a dict, not {extra!r}")
    given = _trainer_options(values, parameters["hidden"]) | dict(extra)
    is_default = not given["hidden"] and all(given[name] is None for name in ("algorithm", "l1", "l2", "cost"))
    settings = _DEFAULT_SETTINGS if is_default else {}
    stopping, limits = _stopping(values, choose_options(given, settings))
    options = choose_options(stopping | given, settings)
    if options.mentions:
        raise OptionError("cnf.CRF labels tokens; cnf.train makes mention detectors")
    fixed = {name for name, value in extra.items() if value is not None}
    return Plan(options, fixed, limits, values.get("min_freq", 0))
