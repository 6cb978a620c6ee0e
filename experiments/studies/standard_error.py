"""A plausible empirical Bayes rule that drifts, for the study empirical-or-hierarchical."""


def base(x):
    """The data's mean and its squared standard error, as one would report a normal mean."""
    return x.mean(), x.var() / len(x)
