"""The papers' claims, and which checks bear on each."""

from typing import Literal, NamedTuple

Kind = Literal["rates", "exponents", "log power", "ordering", "ratios", "outcome", "conditions"]


class Claim(NamedTuple):
    """The evidence is in `study`: those of its checks that the other fields pick out."""

    label: str
    statement: str
    study: str
    kind: Kind = "rates"
    source: str = ""  # of the rate
    cases: str = ""  # how their names start
    metric: str = ""  # or outcome
    conditions: tuple[str, ...] = ()
    ours: bool = False  # it is not the papers' own


def _condition(label: str, statement: str, *labels: str) -> Claim:
    return Claim(label, statement, "conditions", "conditions", conditions=labels)


def _ours(
    label: str, statement: str, study: str, kind: Kind, cases: str = "", metric: str = ""
) -> Claim:
    return Claim(label, statement, study, kind, cases=cases, metric=metric, ours=True)


CLAIMS = (
    _condition("Theorem 1, (2.1)", "The estimate of γ stays in Kₙ", "(2.1)"),
    _condition("Theorem 1, (2.2)", "Kₙ has a small cover", "(2.2)"),
    _condition("Theorem 1, (2.5)", "The prior mass near the truth is large enough", "Prior mass"),
    _condition(
        "Theorem 1, (2.3), (2.8)", "ψ moves likelihoods and parameters little", "(2.3)", "(2.8)"
    ),
    _condition("Theorem 1, (1.1)", "Some parameter is near the truth", "(1.1)"),
    _condition(
        "Theorem 1, (2.4), (2.6), (2.7)", "Sieves and tests exist", "(2.4)", "(2.6)", "(2.7)"
    ),
    Claim(
        "Theorem 2 (i)",
        "Gaussian mixtures adapt to β, up to logs",
        "gaussian-density",
        source="Theorem 2 (i)",
    ),
    Claim(
        "Theorem 2 (ii)",
        "Nearly n^(-1/2) for a super-smooth truth",
        "gaussian-density",
        source="Theorem 2 (ii)",
    ),
    _condition("Assumption (3.4)", "Finite mixtures approximate to KL σ^(2β)", "(3.4)"),
    Claim(
        "Proposition 1",
        "Deconvolution of ordinary smooth noise (the log power is ours)",
        "deconvolution",
        source="Proposition 1, ordinary smooth noise",
    ),
    Claim(
        "Proposition 1",
        "Deconvolution of super-smooth noise",
        "deconvolution",
        source="Proposition 1, super-smooth noise",
    ),
    Claim(
        "Theorem 3", "(n/log n)^(-1/3) for Poisson intensities", "monotone-intensity", metric="l1"
    ),
    Claim("Theorem 3", "The same up to n = 10^10", "log-factor", "log power", "Theorem 3"),
    Claim("Theorem 3", "The same for censored and Markov processes", "aalen-processes"),
    Claim("Theorem 3", "The same uniformly in γ", "uniform-in-gamma"),
    _condition("Theorem 3", "Its assumptions on the exposure", "(4.2)", "(4.3)", "(4.8)"),
    Claim(
        "Salomond, Theorem 1",
        "(n/log n)^(-1/3) for decreasing densities",
        "monotone-density",
        source="Salomond's Theorem 1",
    ),
    Claim(
        "Salomond, Theorem 1",
        "The same up to n = 10^10",
        "log-factor",
        "log power",
        "Salomond's Theorem 1",
    ),
    Claim(
        "Salomond, Theorem 2",
        "The same rate for the posterior at zero",
        "density-at-zero",
        metric="pointwise(0)",
    ),
    Claim(
        "Salomond, Theorem 2",
        "And for its median",
        "density-at-zero",
        metric="pointwise(0) of median",
    ),
    _condition("Salomond, (3a) to (3c)", "The priors meet them", "(3a)", "(3b)", "(3c)"),
    _condition("Salomond, Lemma 3", "1/ε pieces give KL ε²", "Lemma 3, pieces", "Lemma 3, KL"),
    _condition("Salomond, Lemma 4", "Log prior mass −log(1/ε)/ε", "Lemma 4"),
    _ours(
        "Adaptation",
        "n^(-β/(2β + 1)) with no log factor, in L1",
        "adaptation",
        "exponents",
        "mixture",
        "l1",
    ),
    _ours("Adaptation", "The same in Hellinger", "adaptation", "exponents", "mixture", "hellinger"),
    _ours(
        "Adaptation", "n^(-β/(2β + 5)) under Laplace noise", "adaptation", "exponents", "Laplace"
    ),
    _ours("Adaptation", "A smoother truth has a steeper slope", "gaussian-density", "ordering"),
    _ours(
        "At zero",
        "The log factor of the posterior's error",
        "density-at-zero",
        "log power",
        metric="pointwise(0)",
    ),
    _ours(
        "Data-driven priors",
        "Gaussian: empirical Bayes against a fixed prior",
        "empirical-or-hierarchical",
        "ratios",
        "Gaussian, empirical",
    ),
    _ours(
        "Data-driven priors",
        "Gaussian: hierarchical against fixed",
        "empirical-or-hierarchical",
        "ratios",
        "Gaussian, hierarchical",
    ),
    _ours(
        "Data-driven priors",
        "Uniforms: empirical Bayes against fixed",
        "empirical-or-hierarchical",
        "ratios",
        "uniforms, empirical",
    ),
    _ours(
        "Data-driven priors",
        "Uniforms: a prior on γ against fixed",
        "empirical-or-hierarchical",
        "ratios",
        "uniforms, prior on gamma",
    ),
    _ours(
        "Data-driven priors",
        "Uniforms: a prior on the mass against fixed",
        "empirical-or-hierarchical",
        "ratios",
        "uniforms, prior on the mass",
    ),
    _ours(
        "Data-driven priors",
        "Uniforms: priors on both against fixed",
        "empirical-or-hierarchical",
        "ratios",
        "uniforms, hierarchical",
    ),
    _ours(
        "Mixing measure",
        "Gaussian: Wasserstein distance",
        "mixing-measure",
        "rates",
        "Gaussian",
        "wasserstein",
    ),
    _ours(
        "Mixing measure",
        "Uniforms: Wasserstein distance",
        "mixing-measure",
        "rates",
        "uniforms",
        "wasserstein",
    ),
    _ours(
        "Clusters",
        "Gaussian: their number, for a truth of three",
        "mixing-measure",
        "outcome",
        "Gaussian",
        "clusters",
    ),
    _ours(
        "Clusters", "Uniforms: their number", "mixing-measure", "outcome", "uniforms", "clusters"
    ),
    _ours(
        "Credible bands", "Gaussian: coverage", "mixing-measure", "outcome", "Gaussian", "covered"
    ),
    _ours(
        "Credible bands", "Uniforms: coverage", "mixing-measure", "outcome", "uniforms", "covered"
    ),
    Claim(
        "Sequence model",
        "Its known rates, which Section 5 refers to",
        "sequence-model",
        source="the sequence model's known rate",
        ours=True,
    ),
    _ours("Pólya tree", "Section 2.3 gives it no rate", "polya-tree", "rates"),
)

# Places in Donnet et al. that cannot be taken literally: where, what is printed, and what is used.
MISPRINTS = (
    (
        "Section 3",
        "the range as the base measure's variance",
        "the variance; the range and its square are options",
    ),
    (
        "(3.8)",
        "a garbled bound",
        "a lower bound exp(-ρ |t|^r) on the noise's characteristic function",
    ),
    ("(4.7)", "the first family without 1/Γ(a)", "the gamma law cut at T"),
    (
        "(4.9)",
        "an estimate that need not exist",
        "if it does not, that for a slightly smaller mean",
    ),
    (
        "Section 4.3",
        "intensities of mass 22, 2.40 and 1.45",
        "each scaled to mass 1, as Table 1 implies",
    ),
    ("Section 4.3", "exp(-0.4 t)", "exp(-t) for the tables, which come from it"),
    ("Section 4.3", "cos^-1", "arccos"),
)
