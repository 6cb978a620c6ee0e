"""What compiled code does and names."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import cast

Import = tuple[str, tuple[str, ...], int]  # a module, the names taken from it, its leading dots


@lru_cache(maxsize=1024)
def steps(code: CodeType) -> list[tuple[str, object]]:
    """Its instructions, without lines, the docstring, or the names of local variables."""

    def operand(step: dis.Instruction) -> object:
        if step.opcode in dis.hasconst:
            return code.co_consts[step.arg or 0]
        return step.argval if step.opcode in dis.hasname else step.arg

    listed = dis.get_instructions(code)
    return [(s.opname, operand(s)) for s in listed if s.opname not in ("NOP", "EXTENDED_ARG")]


def _nested_steps(code: CodeType) -> Iterator[tuple[str, object]]:
    for step in steps(code):
        yield from _nested_steps(step[1]) if isinstance(step[1], CodeType) else [step]


def words(code: CodeType) -> set[str]:
    """The globals, attributes, modules and texts that it names."""
    texts = (text for _, text in _nested_steps(code) if isinstance(text, str))
    return {word for text in texts for word in text.split(".")}


def imports(code: CodeType) -> Iterator[Import]:
    """Where it imports by a function, any of its texts may name a module."""
    found, by_text = list(_nested_steps(code)), words(code) & {"import_module", "__import__"}
    for place, (operation, name) in enumerate(found):
        if operation == "IMPORT_NAME":
            yield cast(Import, (name, found[place - 1][1], found[place - 2][1]))
        elif by_text and operation == "LOAD_CONST" and isinstance(name, str):
            yield name, (), 0
