"""Choose the options of a run, from what the user gave, the template's set lines and the defaults."""

from collections.abc import Mapping
from typing import Any

from cnf.errors import OptionError
from cnf.options.declarations import Options, long_name, parse_option

MENTION_DEFAULTS: dict[str, Any] = {"hidden": 64, "dropout": 0.3, "margin": 2.0}
_ONLINE_ONLY = ("rate", "margin", "dropout", "hidden", "activation", "hidden_dropout", "direct", "scheme", "mentions")
_MENTIONS_ONLY = ("layers", "max_span", "threshold", "overlap")


def _penalties(settings: Mapping[str, Any], chosen: Mapping[str, Any], algorithm: str) -> dict[str, Any]:
    """-c is another way to give one of the penalties. CRF++'s trainers have it at 1 by default."""
    name = "l1" if algorithm == "CRF-L1" else "l2"
    source = chosen if {"cost", name} & set(chosen) else settings
    if "cost" in source and name in source:
        raise OptionError(f"-c and --{name} set the same penalty; give one of them")
    if algorithm == "MIRA":
        return {}
    if name in source:
        return {"cost": 1 / source[name] if source[name] > 1e-9 else None, name: source[name]}
    cost = source.get("cost", 1.0 if algorithm in ("CRF-L1", "CRF-L2") else None)
    return {"cost": cost, name: 1 / cost if cost else 0.0}


def _without(options: Options, names: tuple[str, ...], chosen: Mapping[str, Any], reason: str, **plain: Any) -> Options:
    """Options that do not apply: a template's are dropped, but the user's own are refused."""
    plain = {name: Options._field_defaults[name] for name in names} | plain
    for name, value in plain.items():
        if chosen.get(name, value) != value:
            raise OptionError(f"{long_name(name)} {reason}")
    return options._replace(**plain)


def choose_options(given: Mapping[str, Any], settings: Mapping[str, Any]) -> Options:
    """What the user gave, where it is not None, wins over a template's settings."""
    chosen = {name: parse_option(name, value) for name, value in given.items() if value is not None}
    values = {**settings, **chosen}
    options = Options(**(MENTION_DEFAULTS if values.get("mentions") else {}) | values)
    options = options._replace(**_penalties(settings, chosen, options.algorithm))
    if not options.is_online:
        reason = f"needs -a CNF or CRF-SGD, not {options.algorithm}"
        options = _without(options, _ONLINE_ONLY, chosen | {"mentions": options.mentions}, reason, scheme="none")
        if "algorithm" not in settings:  # a template's passes are meant for the online trainer
            options = options._replace(maxiter=chosen.get("maxiter"))
    if options.algorithm == "MIRA":
        options = _without(options, ("l1", "l2", "partial"), chosen, "does not go with -a MIRA")
    if options.mentions:
        options = _without(options, ("partial",), chosen, "does not go with --mentions")
    else:
        options = _without(options, _MENTIONS_ONLY, chosen, "belongs to the mention detector; add --mentions")
    if not options.direct and not options.hidden:
        raise OptionError("no-direct is set, so features cannot reach the labels; add --hidden N or --direct")
    return options
