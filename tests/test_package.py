import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import ratecheck

ROOT = Path(__file__).parents[1] / "ratecheck"
# A module may import only from its own line and those above it.
LAYERS = [
    "core",
    "rates truths",
    "metrics theorems processes transformations",
    "models verdict",
    "conditions",
    "execution",
    "report",
    "results",
    "study",
    "api",
    "papers tables testing",
    "cli pytest_plugin __main__",
]


def module_name(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py"}


def imported(source):
    """The modules of ratecheck that some code names, at any depth and by any kind of import."""
    names = []
    tree = ast.parse(source)
    tree.body = [  # what is imported only for annotations is never run
        node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Call) and "import_module" in ast.unparse(node.func):
            names += re.findall(r"ratecheck[.\w]*", ast.unparse(node))
    for name in (name for name in names if name.startswith("ratecheck.")):
        if home := ratecheck._HOMES.get(name.removeprefix("ratecheck.")):
            yield f"ratecheck.{home}"
        elif name != "ratecheck.__version__":
            yield name if name in MODULES else name.rpartition(".")[0]


@pytest.mark.parametrize(
    "source",
    [
        "from ratecheck import Study",
        "def f():\n    import ratecheck.study.study",
        "import_module('ratecheck.study.study')",
    ],
)
def test_no_kind_of_import_is_missed(source):
    assert list(imported(source)) == ["ratecheck.study.study"]


def test_imports_point_one_way_and_make_no_circle():
    layer = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
    graph = {
        name: set(imported(path.read_text("utf-8"))) - {name} for name, path in MODULES.items()
    }
    for name, others in graph.items():
        for other in others:
            assert layer[other.split(".")[1]] <= layer[name.split(".")[1]], f"{name}: {other}"
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize(
    "code", ["import ratecheck", "from ratecheck.cli import app; app(['--help'])"]
)
def test_importing_and_help_load_nothing_heavy(code):
    report = (
        "; import sys; print({'numpy', 'pydantic', 'joblib', 'statsmodels'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code + report]).strip().endswith(b"set()")


def test_list_names_what_a_study_can_use(cli):
    status, out, _ = cli("list")
    assert status == 0
    assert all(name in out for name in ("monotone-intensity", "monotone-dp", "arccos", "hellinger"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "monotone-intensty"], "did you mean 'monotone-intensity'?"),
        (["run", "missing.toml"], "no file missing.toml"),
        (["run", "monotone-intensity", "--jobs", "many"], "many"),
        (["run", "monotone-intensity", "--jobs", "0"], "jobs"),
        (["run", "monotone-intensity", "--replicates", "0"], "replicates"),
        (["report", "."], "no results"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_bad_usage_exits_with_2(cli, arguments, cause):
    status, _, error = cli(*arguments)
    assert status == 2
    assert cause in error


def test_the_documented_modules_resolve_after_a_bare_import():
    names = "conditions.general.Family models.GaussianDP truths.Rough theorems.theorem_3 processes.Exposure"
    code = "import ratecheck; " + "; ".join(f"ratecheck.{name}" for name in names.split())
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
