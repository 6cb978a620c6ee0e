"""The built-in models."""

from ratecheck.models.base import Model
from ratecheck.models.gaussian.model import GaussianDP
from ratecheck.models.monotone.estimator import Grenander
from ratecheck.models.monotone.finite import MonotoneFinite
from ratecheck.models.monotone.model import MonotoneDP
from ratecheck.models.own import OwnModel
from ratecheck.models.polya_tree import PolyaTree
from ratecheck.models.posterior import Posterior
from ratecheck.models.sampling import ConvergenceWarning
from ratecheck.models.sequence import GaussianSequence

MODELS: dict[str, type[Model]] = {
    model.name: model
    for model in (MonotoneDP, MonotoneFinite, Grenander, GaussianDP, GaussianSequence, PolyaTree)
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
