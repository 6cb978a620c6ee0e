"""The built-in models."""

from ratecheck.models.base import Model, Posterior
from ratecheck.models.gaussian.model import GaussianDP
from ratecheck.models.monotone.estimator import Grenander
from ratecheck.models.monotone.finite import MonotoneFinite
from ratecheck.models.monotone.model import MonotoneDP
from ratecheck.models.sampling import ConvergenceWarning

MODELS: dict[str, type[Model]] = {
    model.name: model for model in (MonotoneDP, MonotoneFinite, Grenander, GaussianDP)
}

__all__ = [
    "MODELS",
    "ConvergenceWarning",
    "GaussianDP",
    "Grenander",
    "Model",
    "MonotoneDP",
    "MonotoneFinite",
    "Posterior",
]
