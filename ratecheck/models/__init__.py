"""The built-in models.

Each is imported on first use, so that a fit of one does not wait for the libraries of the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ratecheck.models.base import Model
from ratecheck.models.own import OwnModel
from ratecheck.models.posterior import Posterior
from ratecheck.models.sampling import ConvergenceWarning

if TYPE_CHECKING:
    from ratecheck.models.gaussian.model import GaussianDP
    from ratecheck.models.monotone.estimator import Grenander
    from ratecheck.models.monotone.finite import MonotoneFinite
    from ratecheck.models.monotone.model import MonotoneDP
    from ratecheck.models.polya_tree import PolyaTree
    from ratecheck.models.sequence import GaussianSequence

MODELS: dict[str, type[Model]]  # those of `_HOMES`, by their names in a study file

_HOMES = {
    "MonotoneDP": "monotone.model",
    "MonotoneFinite": "monotone.finite",
    "Grenander": "monotone.estimator",
    "GaussianDP": "gaussian.model",
    "GaussianSequence": "sequence",
    "PolyaTree": "polya_tree",
}

__all__ = [
    "MODELS",
    "ConvergenceWarning",
    "GaussianDP",
    "GaussianSequence",
    "Grenander",
    "Model",
    "MonotoneDP",
    "MonotoneFinite",
    "OwnModel",
    "PolyaTree",
    "Posterior",
]


def _model(name: str) -> type[Model]:
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __getattr__(name: str) -> type[Model] | dict[str, type[Model]]:
    if name == "MODELS":
        return globals().setdefault(name, {model.name: model for model in map(_model, _HOMES)})
    if name in _HOMES:
        return _model(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
