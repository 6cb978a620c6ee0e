"""A user's `file.py:name`. It imports as it would from a script in its folder.

Its modules are in `sys.modules` only while it is in use. So two folders may each have a helper.py,
and neither meets one that the caller has imported.
"""

import ast
import hashlib
import sys
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from importlib import invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import ClassVar

from ratecheck.core.errors import InputError, unknown
from ratecheck.execution.bytecode import imports
from ratecheck.execution.files import placed
from ratecheck.execution.trials import error_text

_NEVER_HIDDEN = {"ratecheck", "numpy", "scipy", "__main__", *sys.stdlib_module_names}


class UserCode:
    """Calling it calls the user's function. Each process imports it afresh.

    `digests` are those of the file and of the modules beside it that it imports.
    """

    _lock = threading.RLock()
    _current: ClassVar["UserCode | None"] = None

    def __init__(self, path: Path, name: str, digests: dict[Path, str]) -> None:
        self.path, self.name, self.digests = path, name, digests
        self._module: ModuleType | None = None
        self._modules: dict[str, ModuleType] = {}
        self._checked = 0  # so many of them
        self._entries = [str(placed(path.parent))]  # and any that its code adds to sys.path
        self._folder = Path()  # to work in, if its import goes to another
        # Another module of a name that the folder has must not stand in for the folder's.
        files = [*path.parent.glob("*.py"), *(f for f in digests if f.is_relative_to(path.parent))]
        self._beside = {Path(file.relative_to(path.parent).parts[0]).stem for file in files}

    def __reduce__(self) -> tuple[object, ...]:
        return UserCode, (self.path, self.name, self.digests)

    @classmethod
    def load(cls, reference: str, folder: Path) -> "UserCode":
        file, _, name = reference.rpartition(":")
        if not (file.endswith(".py") and name.isidentifier()):
            raise InputError(f"{reference!r} should look like file.py:function")
        if not (path := (folder / file).resolve()).is_file():
            raise InputError(f"there is no file {path}")
        try:
            code = cls(path, name, {each: _digest(each) for each in _sources(path)})
            with code.in_use() as module:
                names = [key for key in vars(module) if key[0] != "_" or key == name]
        except (Exception, SystemExit) as error:
            raise InputError(f"{file} cannot be loaded: {error_text(error)}") from None
        code.digests |= {file: _digest(file) for file in code._files() if file.suffix == ".py"}
        if name not in names:
            raise unknown(f"name in {file}", name, names)
        return code

    @property
    def value(self) -> object:
        with self.in_use() as module:
            return getattr(module, self.name)

    def __call__(self, *arguments: object, **keywords: object) -> object:
        with self.in_use() as module:
            return getattr(module, self.name)(*arguments, **keywords)

    @contextmanager
    def in_use(self) -> Iterator[ModuleType]:
        if UserCode._current is self and self._module:
            yield self._module
            return
        with self._lock, chdir(self._folder):
            tops = self._beside - _NEVER_HIDDEN
            names = [n for n in list(sys.modules) if n.split(".")[0] in tops or n in self._modules]
            hidden = {name: sys.modules.pop(name) for name in names}
            before = set(sys.modules), sys.path[:], sys.dont_write_bytecode, UserCode._current
            # A cached .pyc would hide an edit made within a second that keeps the file's length.
            sys.path[:0], sys.dont_write_bytecode, UserCode._current = self._entries, True, self
            sys.modules.update(self._modules)
            try:
                yield self._module or self._import()
            finally:
                self._entries += [e for e in sys.path if e not in [*before[1], *self._entries]]
                own = [name for name in sys.modules.keys() - before[0] if self._is_own(name)]
                self._modules = {name: sys.modules.pop(name) for name in own}
                sys.modules.update(hidden)
                sys.path[:], sys.dont_write_bytecode, UserCode._current = before[1:]
        if len(self._modules) > self._checked:
            self._require_as_digested()

    def _import(self) -> ModuleType:
        """Under its file's name, so that `multiprocessing` can find its functions."""
        invalidate_caches()
        name, start = self.path.stem, Path.cwd()
        name = f"{name}_script" if name in sys.modules or "." in name else name
        spec = spec_from_file_location(name.replace(".", "_"), placed(self.path))
        assert spec and spec.loader  # noqa: PT018
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        self._module, self._folder = module, Path() if Path.cwd() == start else Path.cwd()
        return module

    def _files(self) -> set[Path]:
        return {Path(vars(each).get("__file__") or "") for each in self._modules.values()}

    def _require_as_digested(self) -> None:
        imported = self._files()
        for path, digest in self.digests.items():
            if placed(path) in imported and _digest(placed(path)) != digest:
                raise InputError(
                    f"{path.name} was changed after the study read it. The fits made before that "
                    "are kept. Undo the change, or start the study again"
                )
        self._checked = len(self._modules)

    def _is_own(self, name: str) -> bool:
        top = name.split(".")[0]
        spec = getattr(sys.modules.get(top), "__spec__", None)
        if spec is None or top in _NEVER_HIDDEN:
            return False
        places = spec.submodule_search_locations or [spec.origin or ""]
        roots = [Path(entry).absolute() for entry in self._entries]
        return any(Path(place).absolute().parent in roots for place in places)


def _sources(main: Path) -> list[Path]:
    """A file, and every module beside it that it imports, in turn. A package counts whole."""
    found = [main]
    for file in found:
        for name, taken, dots in imports(compile(file.read_bytes(), file.name, "exec")):
            parts = [] if dots or name.split(".")[0] in _NEVER_HIDDEN else name.split(".")
            places = [main.parent.joinpath(*parts[: k + 1]) for k in range(len(parts))]
            for place in [*places, *(last / each for last in places[-1:] for each in taken or ())]:
                whole = (place / "__init__.py").is_file()
                files = place.rglob("*.py") if whole else [Path(f"{place}.py")]
                found += [each for each in files if each not in found and each.is_file()]
    return found


def _digest(file: Path) -> str:
    """Without comments and layout. It is empty if the file cannot be read."""
    with suppress(OSError, SyntaxError):
        return hashlib.sha256(ast.unparse(ast.parse(file.read_bytes())).encode()).hexdigest()[:12]
    return ""
