"""The `replay` command."""

import traceback

from ratecheck.core.errors import InputError


def replay(
    study: str, /, *, n: float, replicate: int, check: str | None = None, seed: int | None = None
) -> int:
    """Run one replicate alone, and show its distances or its traceback.

    Parameters
    ----------
    study
        A TOML file, or the name of a shipped study.
    n
        Its size.
    replicate
        Its number, from 0.
    check
        Its check's name, if the study has several.
    seed
        The seed that the run was given, if any.
    """
    import numpy as np

    from ratecheck.execution.outcomes import as_measurement, to_fit
    from ratecheck.study.study import Study

    loaded = Study.from_file(study, seed=seed)
    try:
        result = as_measurement(loaded.replay(n, replicate, check))
    except InputError:
        raise
    except (Exception, SystemExit):
        traceback.print_exc()
        raise InputError("the trial failed, as shown above") from None
    fit = to_fit(result, n, replicate)
    for name, found in fit.outcomes.items():
        low, high = np.quantile(found.draws, [0.05, 0.95])
        d = found.diagnostics
        chains = f"; R-hat {d.rhat:.4f}, ESS {d.ess:.0f}" if d and not np.isnan(d.ess) else ""
        chains += "; NOT converged" if d and not d.converged else ""
        print(f"{name}: {found.mean!r} (90% of draws from {low:.4g} to {high:.4g}{chains})")
    for note in fit.notes:
        print(note)
    if fit.error:
        raise InputError(f"the fit failed: {fit.error}")
    return 0
