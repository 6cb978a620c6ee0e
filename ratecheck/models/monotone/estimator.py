"""The Grenander estimator, to set beside the posteriors."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from ratecheck.core.arrays import observations, refuse
from ratecheck.metrics import Metric
from ratecheck.models.base import CurveModel, require_support
from ratecheck.models.monotone.posterior import MonotonePosterior
from ratecheck.models.monotone.steps import Steps
from ratecheck.models.posterior import Watch
from ratecheck.truths import Truth


class Grenander(CurveModel):
    """The maximum likelihood estimator of a decreasing density. It is one draw, not a posterior.

    Examples
    --------
    >>> Grenander().fit([1, 4]).density([0.5, 2]).round(2)
    array([[[0.5 , 0.17]]])
    """

    name: ClassVar[str] = "grenander"
    sampler_version: ClassVar[int] = 1

    def fit(self, x: ArrayLike) -> MonotonePosterior:
        data = observations(x)
        refuse(data <= 0, data, "x", "the estimator needs positive data")
        values, counts = np.unique(data, return_counts=True)
        widths = np.diff(values, prepend=0)
        pooled = isotonic_regression(counts / len(data) / widths, weights=widths, increasing=False)
        lasts = pooled.blocks[1:] - 1
        steps = Steps(values[lasts], pooled.x[lasts], np.array([len(lasts)]))
        trace = {"clusters": np.array([[len(lasts)]])}
        return MonotonePosterior(trace=trace, steps=steps, upper=np.inf)

    def simulate_and_fit(
        self, truth: Truth, n: int, rng: Generator, watch: Watch
    ) -> MonotonePosterior:
        return self.fit(truth.sample(n, rng))

    def check_design(self, truth: Truth, metrics: Sequence[Metric]) -> None:
        require_support(truth, 0, np.inf)
