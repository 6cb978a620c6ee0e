"""Check posterior contraction rates by Monte Carlo.

Names are imported on first use, so that `import ratecheck` loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ratecheck.api import check_conditions as check_conditions
    from ratecheck.api import check_rate as check_rate
    from ratecheck.api import fit_rate as fit_rate
    from ratecheck.api import run_study as run_study
    from ratecheck.core.errors import InputError as InputError
    from ratecheck.core.options import ClaimOptions as ClaimOptions
    from ratecheck.execution.command import Command as Command
    from ratecheck.execution.trials import replay as replay
    from ratecheck.metrics.parameters import distance as distance
    from ratecheck.models.data_fit import DataFit as DataFit
    from ratecheck.models.data_fit import fit_data as fit_data
    from ratecheck.rates import Rate as Rate
    from ratecheck.results.comparison import Comparison as Comparison
    from ratecheck.results.comparison import compare as compare
    from ratecheck.results.result import RateResult as RateResult
    from ratecheck.results.results import Results as Results
    from ratecheck.study.judging import load as load
    from ratecheck.study.planner import Plan as Plan
    from ratecheck.study.study import Study as Study
    from ratecheck.tables.slopes import fit_table as fit_table
    from ratecheck.testing import assert_rate as assert_rate

__version__ = "0.4.0"

_HOMES = {
    "Study": "study.study",
    "Results": "results.results",
    "RateResult": "results.result",
    "ClaimOptions": "core.options",
    "load": "study.judging",
    "check_rate": "api",
    "assert_rate": "testing",
    "fit_rate": "api",
    "fit_table": "tables.slopes",
    "fit_data": "models.data_fit",
    "DataFit": "models.data_fit",
    "compare": "results.comparison",
    "Comparison": "results.comparison",
    "distance": "metrics.parameters",
    "Command": "execution.command",
    "Rate": "rates",
    "Plan": "study.planner",
    "replay": "execution.trials",
    "run_study": "api",
    "check_conditions": "api",
    "InputError": "core.errors",
}
_MODULES = (
    "conditions",
    "metrics",
    "models",
    "processes",
    "testing",
    "theorems",
    "transformations",
    "truths",
)
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"ratecheck.{name}")
    if name in _HOMES:
        return getattr(import_module(f"ratecheck.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ratecheck' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_MODULES})
