"""Sending a trial to another process, together with the user's modules as they are in this one.

The worker imports each module, since an import may compile or configure something. If that gives
other digests than here, as after `model.POWER = 2` or an edit, it takes this process's values.
"""

import io
import marshal
import pickle
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from types import CodeType, FunctionType, ModuleType

from cloudpickle.cloudpickle import _dynamic_class_reduce

from ratecheck.core.errors import InputError
from ratecheck.execution.digests import Digester, Pickler, is_own

Place = tuple[str, str]  # a module, and a name in it
_CANNOT = (
    "cannot be sent to a worker process. Make it inside the trial, or use jobs=1 and no time_limit"
)


@dataclass(frozen=True)
class Packed:
    """`state` has the values of all places but the `unsent`, and is empty if it cannot be pickled."""

    value: bytes
    modules: Mapping[str, bool]  # whether each is being imported, and so may be running the study
    digests: Mapping[Place, str]
    unsent: list[Place]
    state: bytes

    @classmethod
    def of(cls, value: object) -> "Packed":
        digester = Digester()
        parts = [(*each, digester.whole) for each in digester.parts("the trial", value)]
        homes = {name: vars(module) for name, module in digester.modules.items()}
        digests = {
            p[:2]: d for p, d, _ in parts if homes.get(p.holder, {}).get(p.name, p) is p.value
        }
        unsent = [part[:2] for part, _, whole in parts if not whole]
        try:
            packed = _Packer(digests, homes).dumps(value)
        except Exception as error:
            names = [name for module, name in unsent if module not in homes] or ["the trial"]
            raise InputError(f"{names[0]} {_CANNOT} ({error})") from None
        state = b""
        with suppress(Exception):
            sent = {place: _at(place) for place in digests if place not in unsent}
            state = _Packer(digests.keys() & unsent, homes, whole=True).dumps(sent)
        running = {
            k: getattr(home["__spec__"], "_initializing", False) for k, home in homes.items()
        }
        return cls(packed, running, digests, unsent, state)

    def unpacked(self) -> object:
        for name in self.modules:
            _import(name, allowed=not self.modules[name])
        if differing := [
            place for place, digest in self.digests.items() if not _has(place, digest)
        ]:
            for place in differing:
                if place in self.unsent or not self.state:
                    raise InputError(f"{'.'.join(place)} {_CANNOT}")
            for (module, name), value in _Unpacker(io.BytesIO(self.state)).load().items():
                setattr(sys.modules[module], name, value)
        return _Unpacker(io.BytesIO(self.value)).load()


def _at(place: Place) -> object:
    return getattr(import_module(place[0]), place[1])


def _has(place: Place, digest: str) -> bool:
    found = vars(sys.modules[place[0]])
    return bool(digest) and place[1] in found and Digester().digest(found[place[1]]) == digest


def _import(name: str, allowed: bool) -> None:
    """A module that cannot be imported here, as on a cluster, starts out empty."""
    with suppress(Exception, SystemExit):
        if allowed:
            import_module(name)
    if name not in sys.modules:
        if package := name.rpartition(".")[0]:
            _import(package, allowed)
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__package__ = package


class _Packer(Pickler):
    """What is at one of the `places` goes by that place. The code of the `homes` may go `whole`."""

    def __init__(
        self, places: Iterable[Place], homes: Mapping[str, object], whole: bool = False
    ) -> None:
        super().__init__(file := io.BytesIO())
        self._file, self._modules = file, homes if whole else {}
        self._places = {id(_at(place)): place for place in places}
        for name, home in homes.items():  # so that a function's globals are its module's
            self._places[id(home)], self.globals_ref[id(home)] = (name, "__dict__"), home

    def dumps(self, value: object) -> bytes:
        self.dump(value)
        return self._file.getvalue()

    def persistent_id(self, value: object) -> str | None:
        return (place := self._places.get(id(value))) and ":".join(place)

    def reducer_override(self, value: object) -> object:
        if isinstance(value, CodeType):  # with its file, for tracebacks
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, FunctionType) and value.__module__ in self._modules:
            return self._dynamic_function_reduce(value)
        if isinstance(value, type) and value.__module__ in self._modules:
            return _dynamic_class_reduce(value)
        if isinstance(value, type(lru_cache(print))) and is_own(value.__module__):
            return _cached, (*value.cache_parameters().values(), value.__wrapped__)
        return super().reducer_override(value)


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, place: str) -> object:
        return _at(place.partition(":")[::2])


def _cached(size: int | None, typed: bool, function: FunctionType) -> object:
    return lru_cache(size, typed)(function)
