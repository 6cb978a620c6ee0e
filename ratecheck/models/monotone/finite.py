"""The finite mixture of uniforms, Salomond's Type 2 prior."""

import math
from typing import Annotated, ClassVar

from pydantic import Field

from ratecheck.core.settings import Number, Positive
from ratecheck.models.monotone.atoms import Target
from ratecheck.models.monotone.family import UniformMixture
from ratecheck.models.monotone.hyperparameters import Hyperpriors
from ratecheck.models.rules import Ruled


class MonotoneFinite(UniformMixture):
    """Finite mixture of uniforms with a random number of atoms, for a decreasing density.

    Parameters
    ----------
    upper, base, shape, gamma
        As for `MonotoneDP`.
    components
        The number of atoms is Poisson with this mean, 5 by default, given that it is at least 1.
    dirichlet
        The weights are Dirichlet with all parameters equal to this; 1 by default.

    Examples
    --------
    >>> prior = MonotoneFinite(upper=1, base="power", shape=3)
    >>> prior.fit([0.1, 0.2, 0.7], rng=0, draws=50).trace["clusters"].shape
    (4, 50)
    """

    name: ClassVar[str] = "monotone-finite"

    components: Ruled[Annotated[Positive, Field(le=1000)]] = 5.0
    dirichlet: Ruled[Annotated[Number, Field(ge=1, le=100)]] = 1.0

    def salomond_conditions(self) -> dict[str, bool]:
        return super().salomond_conditions() | {
            # log Q(K) = K log(components) - log K! + constant, and log K! / (K log K) tends to 1.
            "log Q(K) is of the order -K log K, (3b)": True,
            # The density is Gamma(K d) / Gamma(d)^K prod p^(d - 1): take c = 1 / Gamma(d), a = d.
            "the weights' density is at least K^-K c^K prod p^a, (3c)": True,
        }

    def _prior(self, target: Target, exposure: object) -> tuple[Target, Hyperpriors]:
        mass = self.components / math.gamma(self.dirichlet)
        return target._replace(mass=mass, dirichlet=self.dirichlet), Hyperpriors()
