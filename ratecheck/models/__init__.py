"""The built-in models."""

from ratecheck.models.base import Model, Posterior
from ratecheck.models.gaussian.model import GaussianDP
from ratecheck.models.monotone.model import MonotoneDP
from ratecheck.models.sampling import ConvergenceWarning

MODELS: dict[str, type[Model]] = {model.name: model for model in (MonotoneDP, GaussianDP)}

__all__ = ["MODELS", "ConvergenceWarning", "GaussianDP", "Model", "MonotoneDP", "Posterior"]
