"""Write reference.md from the public docstrings, with griffe2md.

python docs/make_reference.py
"""

import dataclasses
import importlib
import inspect
import logging
import re
from pathlib import Path

import griffe
import griffe2md

DOCS = Path(__file__).parent
MODULES = (
    "",
    ".models",
    ".truths",
    ".theorems",
    ".processes",
    ".transformations",
    ".conditions.general",
)
INHERITING = ("RateResult", "MonotoneFinite")
INTERNAL = (
    "run_in_stages",
    "simulate_and_fit",
    "check_design",
    "fit_bytes",
    "require_size",
    "label_without",
    "at",
    "remarks",
)
SAME_TEXT = re.compile(r"(?m)^- (\*\*[\w*, ]+\*\*) – (.+)\n- (\*\*\w+\*\*) – \2$")
OPTIONS = {
    "heading_level": 3,
    "members_order": "source",
    "show_root_full_path": False,
    "show_root_members_full_path": False,
    "show_object_full_path": False,
    "show_bases": False,
    "show_if_no_docstring": False,
    "summary": False,
}


def public_names(module):
    """Those in `__all__`, or else the functions and classes that it defines."""
    own = [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", "") == module.__name__
    ]
    names = [name for name in getattr(module, "__all__", own) if name[0] != "_"]
    return [
        name
        for name in names
        if inspect.isroutine(value := getattr(module, name)) or inspect.isclass(value)
    ]


def public_objects():
    """Each documented module's name, with its public names and their values."""
    for module in (importlib.import_module(f"ratecheck{name}") for name in MODULES):
        yield module.__name__, {name: getattr(module, name) for name in public_names(module)}


def entry(package, value):
    found = package[f"{value.__module__}.{value.__name__}".removeprefix("ratecheck.")]
    members = found.all_members if value.__name__ in INHERITING else found.members
    methods = [
        name
        for name, each in members.items()
        if each.is_function and name[0] != "_" and each.docstring
    ]
    called = (
        inspect.isclass(value) and "__init__" in vars(value) and not dataclasses.is_dataclass(value)
    )
    options = {
        "members": [name for name in methods if name not in INTERNAL] or ["none"],
        "merge_init_into_class": called,
    }
    text = griffe2md.render_object_docs(found, OPTIONS | options)
    text = re.sub(
        r"(?m)^(- \*\*\w+\*\*) \(<code>.*?</code>\)", r"\1", text
    )  # the text gives the types
    while (shorter := SAME_TEXT.sub(r"- \1, \3 – \2", text)) != text:
        text = shorter
    text = re.sub(r"\[([^\[\]]*)\]\(#[^)]*\)", r"\1", text)  # types have no anchors here
    return re.sub(r"(?m)( –)? *$", "", text)


def reference():
    logging.getLogger("griffe").setLevel(logging.ERROR)  # it objects to several options on one line
    package = griffe.load("ratecheck", search_paths=[DOCS.parent], docstring_parser="numpy")
    index, pages = ["| module | names |", "|---|---|"], []
    for module, objects in public_objects():
        index.append(
            f"| `{module}` | {', '.join(f'[{name}](#{name.lower()})' for name in objects)} |"
        )
        pages += [f"## {module}", *(entry(package, value) for value in objects.values())]
    head = ["# API reference", "This page is made from the docstrings by `docs/make_reference.py`."]
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join([*head, "\n".join(index), *pages])).strip() + "\n"


if __name__ == "__main__":
    (DOCS / "reference.md").write_text(reference(), "utf-8")
