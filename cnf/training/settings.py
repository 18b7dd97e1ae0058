"""Choose the options of a run, from what the user gave, the template's set lines and the defaults."""

from collections.abc import Iterator, Mapping
from typing import Any

from cnf.errors import OptionError
from cnf.features.template import Template
from cnf.heads.design import head_of
from cnf.options.declarations import Options, long_name, parse_options, require_predictable

Values = Mapping[str, Any]

_ONLINE_ONLY = (
    "rate",
    "margin",
    "dropout",
    "hidden",
    "activation",
    "hidden_dropout",
    "direct",
    "scheme",
    "beam",
    "mentions",
    "prune",
)
_NOT_FOR_MIRA = ("l1", "l2", "partial")
# A detector with an encoder is surer of its mentions, so it does better to ask more of them.
_ENCODER_DEFAULTS = {"hidden": 64, "dropout": 0.35, "threshold": 0.55}
_LEAST_PENALTY = 1e-9  # that -c can express


def _penalty(algorithm: str, given: Values, settings: Values) -> dict[str, Any]:
    """-c C is another way to give one of the penalties, as 1/C. Returns both forms."""
    name = "l1" if algorithm == "CRF-L1" else "l2"
    is_given = "cost" in given or name in given
    source = given if is_given else settings
    if "cost" in source and name in source:
        raise OptionError(f"-c and --{name} set the same penalty; give one of them")
    if algorithm == "MIRA":  # whose -c is no penalty
        return {}
    if name in source:
        penalty = source[name]
        return {name: penalty, "cost": 1 / penalty if penalty > _LEAST_PENALTY else None}
    if "cost" in source:
        return {name: 1 / source["cost"], "cost": source["cost"]}
    if algorithm in ("CRF-L1", "CRF-L2"):  # as in CRF++
        return {name: 1.0, "cost": 1.0}
    return {name: 0.0, "cost": None}


def _defaults_of(names: tuple[str, ...]) -> dict[str, Any]:
    return {name: Options._field_defaults[name] for name in names}


def _switch_off(options: Options, neutral: Values, given: Values, reason: str) -> Options:
    """Give options that do not apply their neutral values. A template's are dropped, but the user's own are refused."""
    for name, value in neutral.items():
        if name in given and given[name] != value:
            raise OptionError(f"{long_name(name)} {reason}")
    return options._replace(**neutral)


def _for_crfpp_trainer(options: Options, given: Values, settings: Values) -> Options:
    neutral = _defaults_of(_ONLINE_ONLY) | {"scheme": "io" if options.scheme == "io" else "none"}
    insisted = {**given, "mentions": options.mentions}  # a template that asks for another head cannot be obeyed
    options = _switch_off(options, neutral, insisted, f"needs -a CNF or CRF-SGD, not {options.algorithm}")
    if "algorithm" not in settings:  # the template's passes are then meant for the online trainer
        options = options._replace(maxiter=given.get("maxiter"))
    if options.algorithm == "MIRA":
        options = _switch_off(options, _defaults_of(_NOT_FOR_MIRA), given, "does not go with -a MIRA")
    return options


def choose_options(given: Values, settings: Values) -> Options:
    """What the user gave, where it is not None, wins over a template's settings."""
    given = parse_options(given)
    values = {**settings, **given}
    require_predictable(values.get("predict"))
    head = head_of(Options(**values))
    options = Options(**(head.defaults | values))
    options = options._replace(**_penalty(options.algorithm, given, settings))
    if not options.is_online:
        options = _for_crfpp_trainer(options, given, settings)
    options = _switch_off(options, _defaults_of(head.unused_options), given, head.why_unused)
    if not options.direct and not options.hidden:
        raise OptionError("no-direct is set, so features cannot reach the labels; add --hidden N or --direct")
    return options


def idle_options(options: Options, given: Values, has_encoder: bool) -> Iterator[OptionError]:
    """To warn of: the options that the user gave, but that can have no effect."""
    reasons: dict[str, str] = {}
    if not options.hidden:
        reasons |= dict.fromkeys(["activation", "hidden_dropout", "direct"], "without a hidden layer; add --hidden N")
    if not has_encoder:
        reasons["encoder_layers"] = "without --encoder"
    if options.algorithm == "MIRA":
        reasons["eta"] = "with -a MIRA, which makes the passes of -m"
    elif not options.is_online:
        reasons["seed"] = f"with -a {options.algorithm}, in which nothing is left to chance"
    if options.mentions and options.scheme != "io":
        reasons["scheme"] = "on the mention detector, unless it is io"
    for name, reason in reasons.items():
        if given.get(name) is not None:
            yield OptionError(f"{long_name(name)} has no effect {reason}")


def settings_of(template: Template, has_encoder: bool) -> Values:
    """Its set lines, over the defaults that an encoder brings."""
    return _ENCODER_DEFAULTS | template.settings if has_encoder else template.settings
