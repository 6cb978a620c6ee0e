"""Change the rule in one place at a time, and list each change that no pin notices.

python -m experiments.validation.mutations

Every constant is halved and doubled, every condition is made true and false, and every operand of
`and` and `or` is dropped. A few conditions only save time, so no verdict can notice them.
"""

import ast
import copy
import inspect
import sys
from contextlib import ExitStack, contextmanager
from types import CodeType
from unittest.mock import patch

from experiments.validation.pins import PINS, found, study
from ratecheck.verdict import centre, judge, levels, strays, tail

MODULES = (centre, judge, strays, tail)
# Limits of arithmetic and of cost, and constants that other tests pin.
ELSEWHERE = ("CAP", "FEWEST_SIZES", "ROUNDING", "MOST_STARTS", "MOST_SENSITIVE")


@contextmanager
def constant(name, value):
    with ExitStack() as held:
        for key, module in list(sys.modules.items()):
            if key.startswith("ratecheck.verdict") and name in vars(module):
                held.enter_context(patch.object(module, name, value))
        yield


def functions(holder):
    """Those of a module and of its classes, under any decorator."""
    for each in vars(holder).values():
        each = getattr(each, "func", getattr(each, "fget", getattr(each, "__func__", each)))
        if inspect.isfunction(each):
            yield each
        elif inspect.isclass(each) and each.__module__ == getattr(holder, "__name__", ""):
            yield from functions(each)


def codes(code):
    for each in (each for each in code.co_consts if isinstance(each, CodeType)):
        yield from ((each.co_qualname, each), *codes(each))


@contextmanager
def source(module, tree):
    new = dict(codes(compile(ast.fix_missing_locations(tree), module.__file__, "exec")))
    old = {f: f.__code__ for f in functions(module) if f.__code__.co_filename == module.__file__}
    for function in old:
        function.__code__ = new[function.__qualname__]
    try:
        yield
    finally:
        for function, code in old.items():
            function.__code__ = code


def mutants():
    """Each one's description, and a context in which it is in force."""
    for name, value in vars(levels).items():
        for factor in (0.5, 2) if name.isupper() and name not in ELSEWHERE else ():
            parts = list(value) if isinstance(value, tuple) else [value]
            for k, part in enumerate(parts):
                new = [*parts[:k], type(part)(part * factor), *parts[k + 1 :]]
                new = tuple(new) if isinstance(value, tuple) else new[0]
                yield f"{name} = {new}", constant(name, new)
    for module in MODULES:
        tree = ast.parse(inspect.getsource(module))
        for place, node in enumerate(ast.walk(tree)):
            if isinstance(node, ast.If | ast.IfExp):
                changes = [("test", ast.Constant(k), f"{k}:", node.test) for k in (True, False)]
            elif isinstance(node, ast.BoolOp):
                neutral = ast.Constant(isinstance(node.op, ast.And))
                changes = [
                    ("values", [neutral if v is each else v for v in node.values], "without", each)
                    for each in node.values
                ]
            else:
                continue
            for field, value, words, part in changes:
                changed = copy.deepcopy(tree)
                setattr(list(ast.walk(changed))[place], field, value)
                where = f"{module.__name__}:{node.lineno}"
                yield f"{where} {words} {ast.unparse(part)}", source(module, changed)


def notices(case, expected):
    try:
        return found(*case) != expected
    except Exception:
        return True


def main():
    cases = [(study(**pin["study"]), pin["finds"]) for pin in PINS]
    unnoticed, total = [], 0
    for description, in_force in mutants():
        total += 1
        with in_force:
            if not any(notices(*case) for case in cases):
                unnoticed.append(description)
    print(*unnoticed, f"{total - len(unnoticed)} of {total} changes were noticed.", sep="\n")


if __name__ == "__main__":
    main()
