"""The versions of all that decides a study's numbers."""

import platform
from functools import cache
from importlib.metadata import version

from ratecheck import __version__

LIBRARIES = ("numpy", "scipy", "numba")


@cache
def library_versions() -> dict[str, str]:
    own = {"python": platform.python_version(), "ratecheck": __version__}
    return own | {name: version(name) for name in LIBRARIES}
