"""The papers' claims, and which checks bear on each."""

from typing import NamedTuple


class Claim(NamedTuple):
    """Evidence is the checks of `study` that have this `source`, or else the named `conditions`."""

    label: str
    statement: str
    study: str = ""
    source: str = ""
    conditions: tuple[str, ...] = ()
    remark: str = ""


_GENERAL = ("(2.1)", "(2.2)", "(2.3)", "(2.8)", "(1.1)", "Prior mass")

CLAIMS = (
    Claim(
        "Theorem 1",
        "Its conditions hold for the empirical Bayes priors",
        "conditions",
        conditions=_GENERAL,
    ),
    Claim(
        "Theorem 1", "Conditions (2.4), (2.6) and (2.7)", remark="They are about sieves and tests."
    ),
    Claim(
        "Theorem 2 (i)",
        "Gaussian mixtures adapt to smoothness β",
        "gaussian-density",
        "Theorem 2 (i)",
    ),
    Claim(
        "Theorem 2 (ii)",
        "Nearly n^(-1/2) for a super-smooth truth",
        "gaussian-density",
        "Theorem 2 (ii)",
    ),
    Claim(
        "Assumption (3.4)",
        "Finite mixtures approximate to KL σ^(2β)",
        "conditions",
        conditions=("(3.4)",),
    ),
    Claim(
        "Proposition 1",
        "Deconvolution of ordinary smooth noise",
        "deconvolution",
        "Proposition 1, ordinary smooth noise",
    ),
    Claim(
        "Proposition 1",
        "Deconvolution of super-smooth noise",
        "deconvolution",
        "Proposition 1, super-smooth noise",
    ),
    Claim("Theorem 3", "(n/log n)^(-1/3) for Poisson intensities", "monotone-intensity"),
    Claim("Theorem 3", "The same for censored and Markov processes", "aalen-processes"),
    Claim("Theorem 3", "The same uniformly in γ", "uniform-in-gamma"),
    Claim(
        "Theorem 3",
        "Its assumptions on the exposure",
        "conditions",
        conditions=("(4.2)", "(4.3)", "(4.8)"),
    ),
    Claim(
        "Section 5",
        "The sequence model's rates, sub-optimal ones included",
        "sequence-model",
        "the sequence model's known rate",
    ),
    Claim("Section 2.3", "The Pólya tree, for which no rate is claimed", "polya-tree"),
    Claim(
        "Salomond, Theorem 1",
        "(n/log n)^(-1/3) for decreasing densities",
        "monotone-density",
        "Salomond's Theorem 1",
    ),
    Claim(
        "Salomond, Theorem 2", "The same rate at zero", "density-at-zero", "Salomond's Theorem 2"
    ),
    Claim(
        "Salomond, Lemma 3",
        "1/ε pieces give KL ε²",
        "conditions",
        conditions=("Lemma 3, pieces", "Lemma 3, KL"),
    ),
    Claim("Salomond, Lemma 4", "Log prior mass −log(1/ε)/ε", "conditions", conditions=("Lemma 4",)),
)
