"""The assumptions and lemmas of the theorems, checked by simulation."""

from importlib import import_module
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    """The modules that the manual names are imported on first use."""
    if name in ("general", "rare_events"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
