"""Digests of a trial in memory: of all that cloudpickle would send of it, under the user's names."""

import hashlib
import os
import random
import sys
import sysconfig
import threading
from argparse import Namespace
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import chdir, suppress
from importlib.util import find_spec
from pathlib import Path, PurePath
from pickle import PickleBuffer
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import ClassVar, NamedTuple

import cloudpickle
import numpy as np
from cloudpickle.cloudpickle import _get_cell_contents
from pydantic import BaseModel

from ratecheck.execution import bytecode

Names = Mapping[str, object]
MOST_NAMES = 1000  # beyond them, members count towards the digest of what holds them
_LIBRARIES = (sysconfig.get_path("stdlib") + os.sep, f"{Path(__file__).parents[1]}{os.sep}")
# With one of these, code may use a name that it does not spell out.
_BY_TEXT = {"getattr", "vars", "__dict__", "globals", "eval"}
# Other libraries' objects may hold addresses or counters, which differ in each process.
_STEADY = {"numpy", "scipy", "pandas", "ratecheck", *sys.stdlib_module_names}
_CHANGING = (np.random.Generator, np.random.RandomState, random.Random, type(os.environ))


def is_own(name: str | None) -> bool:
    """Whether this module is the user's, and not Python's, ratecheck's or an installed package's."""
    module = sys.modules.get(name or "builtins")
    return name == "__main__" or _own(getattr(getattr(module, "__spec__", None), "origin", None))


def _own(file: str | None) -> bool:
    installed = file and (file.startswith(_LIBRARIES) or f"-packages{os.sep}" in file)
    return not file or (file.endswith(".py") and not installed)


class Part(NamedTuple):
    """A value that a trial uses, with its name in a module, a class, an object or a function."""

    holder: str
    name: str
    value: object

    @property
    def label(self) -> str:
        return f"{self.holder}.{self.name}".removeprefix("__main__.")


def _global_generator(kind: type) -> object:
    """SciPy's laws and `from random import gauss` hold one, and a copy would not be seeded."""
    return vars(random)["_inst"] if kind is random.Random else np.random.mtrand._rand


def _reduce_generator(generator: object) -> object:
    shared = generator is _global_generator(type(generator))
    return (_global_generator, (type(generator),)) if shared else generator.__reduce__()


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Another process has its own locks and global generators."""

    dispatch_table: ClassVar = ChainMap(
        {
            type(threading.Lock()): lambda _: (threading.Lock, ()),
            type(threading.RLock()): lambda _: (threading.RLock, ()),
            random.Random: _reduce_generator,
            np.random.RandomState: _reduce_generator,
        },
        cloudpickle.Pickler.dispatch_table,
    )


class Digester(Pickler):
    """It pickles into a hash, and each global that it meets becomes a part of its own.

    A digest is the same in any process, whatever the comments, the layout and the order in sets.
    """

    def __init__(self, quick: bool = False) -> None:
        """If `quick`, only the start of a large value counts."""
        super().__init__(self)
        self._quick = quick
        self.modules: dict[str, ModuleType] = {}  # the user's that the code can reach
        self._holders: dict[int, tuple[str, Names]] = {}  # modules and the like, with their names
        self._words: set[str] = set()  # all that the code names
        self._met: dict[tuple[int, str], object] = {}
        self._waiting: list[Part] = []

    def parts(self, name: str, value: object) -> Iterator[tuple[Part, str]]:
        """The value and all that it uses, with their digests. Of a module, what code names."""
        self._waiting.append(Part("__main__", name, value))
        while self._waiting:
            part = self._waiting.pop(0)
            yield part, self.digest(part.value, part.label)
            for label, home in () if self._waiting else self._holders.values():
                names = home.keys() if self._words & _BY_TEXT else self._words & home.keys()
                self._meet(home, label, {k: home[k] for k in sorted(names) if k[:2] != "__"})

    def digest(self, value: object, name: str = "") -> str:
        """It is empty if the value is nested too deeply. `whole` then tells if it can be pickled."""
        self._name, self._hash, self._writes, self.whole = name, hashlib.sha256(), 0, True
        self._value = value
        self.clear_memo()
        with suppress(Exception):
            with suppress(StopIteration):
                self.dump(value)
            return self._hash.hexdigest()[:12]
        return ""

    def write(self, data: bytes) -> None:
        """It is given a whole array, or 64 KB of other values."""
        self._hash.update(PickleBuffer(data).raw()[: 2**16 if self._quick else None])
        self._writes += 1
        if self._quick and self._writes > 3:
            raise StopIteration

    def persistent_id(self, value: object) -> object:
        """What stands for a value whose pickle depends on an order, or on which copy it is."""
        if type(value) is str:
            return ascii(value).encode()
        if type(value) is tuple:
            return list(value)
        if type(value) is set or type(value) is frozenset:
            return sorted(value, key=self._rank)
        if type(value) is dict and all(type(key) is str for key in value):
            return sorted(value.items())
        return None

    def _rank(self, member: object) -> str:
        return repr(member) if type(member) in (str, int) else type(self)().digest(member)

    def reducer_override(self, value: object) -> object:
        kind = type(value)
        if isinstance(value, ModuleType):
            self._reach(value.__name__)
            return _made_of(value.__name__)
        if isinstance(value, CodeType):
            parameters = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
            return _made_of(parameters, *bytecode.steps(value))
        if isinstance(value, type | FunctionType):
            if is_own(value.__module__) or "<" in value.__qualname__:
                self._defined(value)
                return self._class(value) if isinstance(value, type) else self._function(value)
            return NotImplemented if value is object else _made_of(value.__qualname__)
        if not is_own(kind.__module__) and _wraps(value):  # as lru_cache and Numba do
            return _made_of(kind, vars(value)["__wrapped__"])
        try:
            reduced = self.dispatch_table.get(kind, lambda each: each.__reduce_ex__(5))(value)
        except Exception:
            self.whole = False
            return _made_of(kind)
        if is_own(kind.__module__) and reduced[2:] and isinstance(reduced[2], dict):
            return *reduced[:2], self._members(value, self._name, reduced[2]), *reduced[3:]
        return reduced

    def _class(self, kind: type) -> object:
        members = {k: v for k, v in vars(kind).items() if k[:2] != "__" or type(v) is FunctionType}
        members.pop("_abc_impl", None)
        return _made_of(kind.__bases__, self._members(kind, kind.__name__, members))

    def _function(self, function: FunctionType) -> object:
        _, _, (attributes, slots), *_ = self._dynamic_function_reduce(function)
        code, home = function.__code__, function.__globals__
        if is_own(module := home.get("__name__", "__main__")):
            self._words |= (words := bytecode.words(code))
            self._meet(home, module, slots["__globals__"])
            if words & {"globals", "eval"}:
                self._reach(module)
            for name, taken, dots in bytecode.imports(code):  # now, and not as it runs
                with suppress(Exception, SystemExit), chdir("."):
                    top = name.partition(".")[0]
                    if dots or top in sys.modules or _own(getattr(find_spec(top), "origin", "?")):
                        self._reach(__import__(name, home, None, taken, dots).__name__)
        cells = map(_get_cell_contents, function.__closure__ or ())
        held = dict(zip(code.co_freevars, cells, strict=True)) | attributes
        defaults = function.__defaults__, function.__kwdefaults__
        return _made_of(code, defaults, self._members(function, self._name, held))

    def _reach(self, name: str) -> None:
        if name in sys.modules and name != "__main__" and is_own(name):
            self.modules[name] = sys.modules[name]
            self._holders[id(sys.modules[name])] = name, vars(sys.modules[name])

    def _meet(self, holder: object, label: str, members: Names) -> None:
        for name, value in members.items():
            if (id(holder), name) not in self._met:
                self._met[id(holder), name] = holder
                self._waiting.append(Part(label, name, value))

    def _members(self, holder: object, name: str, members: Names) -> Names:
        """Those of a class's, an object's or a closure's members that count towards its digest."""
        return members

    def _defined(self, definition: type | FunctionType) -> None:
        """A pickle gives a module's class or function by its name, so that name is used too."""
        if "<" not in definition.__qualname__:
            self._words.add(definition.__qualname__.partition(".")[0])
            self._reach(definition.__module__)


class Lasting(Digester):
    """For a store. Each member is a part, and what may differ while the fits do not is left out."""

    def persistent_id(self, value: object) -> object:
        if type(value) in (int, float):
            return None
        if self._quick and isinstance(value, dict | set) and len(value) > MOST_NAMES:
            return len(value)
        home = type(value).__module__
        steady = home.partition(".")[0] in _STEADY or is_own(home) or isinstance(value, type)
        path = isinstance(value, str | PurePath) and os.path.isabs(value)  # noqa: PTH117
        if path or isinstance(value, _CHANGING) or not (steady or _wraps(value)):
            return b"left out"
        if value is self._value and len(self._met) < MOST_NAMES:
            if isinstance(value, Namespace | SimpleNamespace):  # it may have `jobs` and the like
                self._holders[id(value)] = self._name, vars(value)
                return [type(value)]
            if isinstance(value, dict) and len(value) < MOST_NAMES:
                named = {key: each for key, each in value.items() if type(key) is str}
                self._holders[id(value)] = self._name, named
        if isinstance(value, BaseModel):  # without what it has cached
            return [type(value), {name: getattr(value, name) for name in type(value).model_fields}]
        return super().persistent_id(value)

    def _members(self, holder: object, name: str, members: Names) -> Names:
        if len(self._met) > MOST_NAMES:
            return members
        self._meet(holder, name, members)
        return {}

    def _defined(self, definition: type | FunctionType) -> None:
        pass


def _wraps(value: object) -> bool:
    return "__wrapped__" in getattr(value, "__dict__", ())


def _made_of(*parts: object) -> object:
    """A reduction that is never loaded. Its parts are its state, so they may refer back to it."""
    return object, (), parts
