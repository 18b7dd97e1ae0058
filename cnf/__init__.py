"""A CRF++-style sequence labeller built on Conditional Neural Fields.

Each name is imported when it is first used, so that `import cnf` costs nothing.
"""

import importlib

__version__ = "0.2.0"

TYPE_CHECKING = False  # importing typing would be most of this module's time
if TYPE_CHECKING:
    from cnf import metrics, scorers
    from cnf.api import Candidate, Span
    from cnf.api.model import Model, load
    from cnf.api.scoring import evaluate
    from cnf.api.training import train
    from cnf.errors import CnfError, CnfWarning, DataError, ModelError, OptionError, TemplateError
    from cnf.evaluation.scores import Scores
    from cnf.features.fofe_code import fofe_decode, fofe_encode
    from cnf.scikit.estimator import CRF
    from cnf.scikit.vectorizer import FOFEVectorizer

_HOMES = {
    "cnf.api": ("Candidate", "Span"),
    "cnf.api.model": ("Model", "load"),
    "cnf.api.scoring": ("evaluate",),
    "cnf.api.training": ("train",),
    "cnf.errors": ("CnfError", "CnfWarning", "DataError", "ModelError", "OptionError", "TemplateError"),
    "cnf.evaluation.scores": ("Scores",),
    "cnf.features.fofe_code": ("fofe_decode", "fofe_encode"),
    "cnf.scikit.estimator": ("CRF",),
    "cnf.scikit.vectorizer": ("FOFEVectorizer",),
}
_MODULES = ("metrics", "scorers")


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return importlib.import_module(f"cnf.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'cnf' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*globals(), *_MODULES, *(name for names in _HOMES.values() for name in names)]
