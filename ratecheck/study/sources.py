"""What a study's keys refer to: users' code and files, models and truths."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ratecheck.core.settings import by_name
from ratecheck.execution.user_code import UserCode
from ratecheck.study.design import NamedRule

if TYPE_CHECKING:
    from ratecheck.models import Model
    from ratecheck.truths.base import Named


class Sources:
    """Paths start from the study file's folder. Each "file.py:name" is loaded once."""

    def __init__(self, file: Path | None) -> None:
        self.folder = (file.parent if file else Path()).resolve()
        self.file = file and self.folder / file.name
        self._code: dict[str, UserCode] = {}

    def code(self, entry: object) -> object:
        """The code that a text refers to. Anything else is returned as it is."""
        if isinstance(entry, str) and entry not in self._code:
            self._code[entry] = UserCode.load(entry, self.folder)
        return self._code[entry] if isinstance(entry, str) else entry

    def with_rules(self, settings: Mapping[str, object]) -> dict[str, object]:
        """A model's settings, with the function that each "file.py:name" or name in a grid stands for."""
        found = {k: v.function if isinstance(v, NamedRule) else v for k, v in settings.items()}
        return {key: self.code(v) if _is_own(v) else v for key, v in found.items()}

    def model(self, entry: object) -> "Model":
        from ratecheck import models  # a study of a user's trial needs no samplers

        if isinstance(entry, models.Model):
            return entry
        table = self.with_rules(entry if isinstance(entry, Mapping) else {"name": entry})
        if _is_own(table.get("name")):
            table["fit"] = table.pop("name")
        if "fit" in table:
            own = {**table, "name": "own", "fit": self.code(table["fit"])}
            return by_name("model", {"own": models.OwnModel}, own)
        return by_name("model", models.MODELS, table)

    def truth(self, entry: object) -> "tuple[Named, UserCode | None]":
        """The truth, and the user's code that it comes from, if any."""
        from ratecheck.truths import as_truth

        table = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
        if not isinstance(table.get("name"), str) or not _is_own(table["name"]):
            return as_truth(entry), None
        code = self.code(table["name"])
        assert isinstance(code, UserCode)
        is_function = inspect.isfunction(code.value)
        return as_truth(table | {"name": code if is_function else code.value}), code


def name_of(code: object) -> str:
    code = getattr(code, "func", code)  # of a partial
    name = getattr(code, "__name__", None) or getattr(code, "name", None) or type(code).__name__
    return "trial" if name == "<lambda>" else str(name)


def _is_own(name: object) -> bool:
    return ".py:" in name if isinstance(name, str) else callable(name)
