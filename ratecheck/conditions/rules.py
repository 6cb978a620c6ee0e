"""(2.1) for a user's rule: does its value settle in a fixed compact set, or drift?

A positive value must stay away from 0 and from infinity, and a location must stay near the truth.
So the largest of a few values, and the largest of their inverses, must both stop growing with n.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ratecheck.conditions.evidence import Condition, Subject, worst_of
from ratecheck.conditions.general import DATA_SETS, LEAVES
from ratecheck.conditions.regularity import centre_and_spread
from ratecheck.core.arrays import Floats
from ratecheck.models import GaussianSequence, Model, MonotoneDP
from ratecheck.models.posterior import Chosen
from ratecheck.models.rules import as_outcomes, choices, with_values
from ratecheck.processes import PROCESSES
from ratecheck.truths import PowerSequence, Truth
from ratecheck.verdict.levels import FLAT_TOLERANCE

BATCH = 10  # data sets, whose largest value counts
SETTLES = Subject(LEAVES.label, "What the rules choose stays in a fixed compact set.")


def settles(
    model: Model, truth: object, sizes: Sequence[int], rng: Generator
) -> tuple[Condition, Chosen]:
    """The condition and, if it is supported, what the rules chose for one large data set."""
    try:
        chosen = [_chosen(model, truth, n, rng) for n in sizes for _ in range(DATA_SETS)]
        rows = list(map(as_outcomes, chosen))
        if any(row.keys() != rows[0].keys() for row in rows):
            raise ValueError("the number of its values changes")
        found = worst_of(
            SETTLES._replace(y_label=f"max({label})").bounded(
                sizes, values.reshape(-1, BATCH).max(axis=1), growth=FLAT_TOLERANCE
            )
            for name in rows[0]
            for label, values in _sides(name, np.array([row[name] for row in rows]), truth, sizes)
        )
        if found.status == "supported":
            with_values(model, chosen[-1])
            return found.remark("So it settles."), chosen[-1]
    except Exception as error:
        reason = f"A rule cannot be examined: {type(error).__name__}: {error}"
        found = SETTLES.found("inconclusive", "a rule fails", reason)
    return found.remark("So it drifts.") if found.status == "contradicted" else found, {}


def _chosen(model: Model, truth: object, n: int, rng: Generator) -> Chosen:
    """On one data set, of the kind that the model's trial simulates."""
    if isinstance(model, GaussianSequence) and isinstance(truth, PowerSequence):
        return choices(model, model.simulate(truth, n, rng), {"n": n})
    assert isinstance(truth, Truth)
    if isinstance(model, MonotoneDP) and model.data != "density":
        events, exposure = PROCESSES[model.data].simulate(truth, n, rng)
        return choices(model, events, {"exposure": n if model.data == "poisson" else exposure})
    x, noise = truth.sample(n, rng), getattr(model, "noise", None)
    return choices(model, x + noise.sample(n, rng) if noise else x, {"exposure": None})


def _sides(
    name: str, values: Floats, truth: object, sizes: Sequence[int]
) -> Iterator[tuple[str, Floats]]:
    """What must stay bounded. Theorem 2 lets a base's variance grow, as the squared range does."""
    is_mean = name in ("base[0]", "base_prior[0]")
    if bad := [v for v in values if not (np.isfinite(v) and (is_mean or v > 0))]:
        raise ValueError(f"it gives {name} = {bad[0]:g}")
    if is_mean and isinstance(truth, Truth):
        median, spread = centre_and_spread(truth)
        yield f"1 + |{name} − median| / IQR", 1 + np.abs(values - median) / spread
        return
    yield f"1 / {name}", 1 / values
    if name == "base[1]" and isinstance(truth, Truth) and (tau := truth.regularity.tau):
        power = 2 / min(max(tau, 1), 2)
        yield f"{name} / log(n)^{power:.3g}", values / np.repeat(np.log(sizes), DATA_SETS) ** power
    else:
        yield name, values
