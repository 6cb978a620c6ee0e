"""The studies that ship with ratecheck."""

from pathlib import Path

from ratecheck.core.errors import InputError, unknown

_PACKAGE = Path(__file__).parent.parent


def shipped_studies() -> dict[str, Path]:
    """Each study's file by its name. A wheel has them in the package, a checkout beside it."""
    folder = _PACKAGE / "experiments"
    if not folder.is_dir():
        folder = _PACKAGE.parent / "experiments"
    return {path.stem: path for path in sorted(folder.glob("studies/*.toml"))}


def find_study(name: str) -> Path:
    """The file that `name` stands for: a path, or the name of a shipped study."""
    path, shipped = Path(name), shipped_studies()
    if path.is_file():
        return path
    if name in shipped:
        return shipped[name]
    if path.is_dir():
        raise InputError(f"{name} is a folder; give a study's TOML file or a shipped study's name")
    if path.suffix or path.name != name:
        raise InputError(f"there is no file {name}")
    raise unknown("study", name, shipped)
