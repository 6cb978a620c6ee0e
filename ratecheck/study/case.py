"""The keys of one case of a study. docs/studies.md describes them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from ratecheck.core.errors import InputError, unknown
from ratecheck.core.options import DEFAULTS, ClaimOptions
from ratecheck.core.records import ModelTrial
from ratecheck.core.settings import Count, Positive, Settings
from ratecheck.execution.command import Command
from ratecheck.study.design import Design, flat_grid
from ratecheck.study.manifest import Expectation, Options
from ratecheck.study.path import opening_sizes
from ratecheck.verdict.claim import Claim, checked, require_sizes

T = TypeVar("T")


def _listed(value: Any) -> Any:
    one = isinstance(value, str | Mapping | Settings) or not isinstance(value, Iterable)
    return [value] if one else value


Several = Annotated[tuple[T, ...], Field(max_length=100), BeforeValidator(_listed)]


class Case(Design):
    """A model on one or more truths, or a user's trial, and the claim made for it."""

    name: str = ""
    id: str = ""
    trial: Any = None
    command: Any = None
    depends: Several[Path] = ()
    model: Any = None
    truths: Several[Any] = ()
    metrics: Several[str] | None = None
    rate: Any = None
    options: Options
    expect: Expectation = "holds"
    max_replicates: Count = 5120
    chooses_sizes: bool = False
    worst: tuple[str, ...] = ()  # the grid's names that the worst case is taken over
    conditions: Any = False
    time_limit: Annotated[Positive, Field(le=1e6)] | None = None

    @model_validator(mode="after")
    def _complete(self) -> "Case":
        require_sizes(self.options, self.sizes)
        own = [key for key in ("trial", "command") if getattr(self, key) is not None]
        if len(own) > 1:
            raise InputError("give a trial or a command, not both")
        if own and (self.model or self.truths):
            raise InputError(
                f"a {own[0]} does its own simulating and fitting; drop model and truths"
            )
        if not (own or (self.model and self.truths) or (self.conditions and not self.model)):
            raise InputError("give a model and truths, a trial or a command")
        if self.conditions is True and not self.model:
            raise InputError("conditions: give file.py:family or, for a built-in model, true")
        if self.variable in self.grid:
            raise InputError(f"{self.variable} is the size, so it cannot be in the grid")
        for place, n in enumerate(self.sizes):
            if n % 1 and (self.variable == "n" or self.model):
                raise InputError(
                    f"sizes[{place}] is {n:g}, and n is a whole number. For a step size or a noise "
                    "level in a trial of your own, name it with `variable`"
                )
        return self

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> "Case":
        """The values of `worst_over` join the grid. Sizes that are left out get a first three."""
        own = {key: value for key, value in keys.items() if key not in DEFAULTS}
        if derived := own.keys() & DERIVED:
            raise unknown("key", min(derived), KEYS)
        options = checked({key: keys.get(key) for key in DEFAULTS})
        if isinstance(over := options["worst_over"] or {}, str):
            own["worst"] = [
                key
                for key in flat_grid(own.get("grid", {}))
                if over in (key, key.rpartition(".")[2])
            ]
        elif worst := flat_grid(over):
            worst = {
                f"model.{k}" if "model" in own and "." not in k else k: v for k, v in worst.items()
            }
            if both := worst.keys() & flat_grid(own.get("grid", {})):
                raise InputError(f"{min(both)} is both in the grid and in worst_over")
            own |= {"grid": flat_grid(own.get("grid", {})) | worst, "worst": list(worst)}
            options["worst_over"] = worst
        if "sizes" not in own:
            own |= {
                "sizes": opening_sizes(options, to_zero=_tends_to_zero(own, options)),
                "chooses_sizes": True,
            }
        return cls(**own, options=options)

    @property
    def variable(self) -> str:
        return self.options["variable"]


DERIVED = {"options", "chooses_sizes", "worst"}
KEYS = [*(key for key in Case.model_fields if key not in DERIVED), *DEFAULTS]


def _tends_to_zero(keys: Mapping[str, Any], options: ClaimOptions) -> bool:
    """As the rate says, for a size that is not called n."""
    if options["variable"] == "n" or keys.get("rate") in (None, "none"):
        return False
    point = {name: values[0] for name, values in flat_grid(keys.get("grid", {})).items()}
    with suppress(InputError):  # as log(1/h) has no value above 1
        free = options | {"min_size": None, "max_size": None}
        return Claim.of(keys["rate"], free, [10, 100, 1000], point).axis.to_zero
    return True


def merged(shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """A case's keys over the study's. A model table without a name only changes settings."""
    sources = {"trial", "command", "model"}
    replaced = set()
    if sources & own.keys():  # it stands in for the study's way of making fits
        replaced = sources - own.keys() | (set() if "model" in own else {"truths"})
    keys = {key: value for key, value in shared.items() if key not in replaced} | dict(own)
    base, changes = shared.get("model"), own.get("model")
    if base is not None and isinstance(changes, Mapping) and not {"name", "fit"} & changes.keys():
        keys["model"] = with_settings(base, changes)

    trial = keys.get("trial")
    if isinstance(trial, Command):
        keys["command"] = keys.pop("trial")
    elif isinstance(trial, ModelTrial):
        del keys["trial"]
        keys = {"metrics": [str(metric) for metric in trial.metrics]} | keys
        keys |= {"model": trial.model, "truths": [trial.truth]}
    return keys


def with_settings(entry: Any, changes: Mapping[str, Any]) -> Any:
    """A model or a truth, given as an object, a name or a table, with these settings changed."""
    if not changes:
        return entry
    if isinstance(entry, Settings):
        return type(entry)(
            **{key: getattr(entry, key) for key in entry.model_fields_set} | dict(changes)
        )
    return {**(entry if isinstance(entry, Mapping) else {"name": entry}), **changes}
