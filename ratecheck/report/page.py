"""Filling the templates of pages and tables."""

import re
from base64 import b64encode
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from ratecheck.core import text
from ratecheck.core.diagnostics import MAX_RHAT, MIN_ESS
from ratecheck.metrics import metric_label
from ratecheck.rates import Rate, typeset
from ratecheck.report import notes, phrases, sheets, wording

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult


def render_result(result: "RateResult") -> str:
    """A result as a notebook shows it."""
    from ratecheck.report.figures import encoded, rate_figure

    image = encoded(rate_figure(result), "png") if len(result.curve) else None
    return render("result.html", image=image, text=repr(result))


def render(template: str, package: str = "ratecheck.report", /, **values: object) -> str:
    """Fill a template of this package's. In an HTML one, users' text is escaped."""
    return _templates(package).get_template(template).render(values)


def _minus(words: str) -> str:
    return re.sub(r"(?<![\de])-(?=\d)", "−", words)


def _html(cell: sheets.Cell | Rate) -> Markup:
    if cell.formula:
        return Markup('<span title="{}">{}</span>').format(
            cell.text, Markup(typeset.mathml(cell.formula))
        )
    return escape(_minus(cell.text) if getattr(cell, "kind", "") == "number" else cell.text)


def _latex(cell: sheets.Cell) -> str:
    """In braces, so that a bracket cannot be read as an option of the row before."""
    if cell.formula:
        return f"${typeset.latex(cell.formula)}$"
    words = typeset.latex_text(cell.text)
    return "{" + (_minus(words).replace("−", "$-$") if cell.kind == "number" else words) + "}"


def _markdown(words: object) -> str:
    return re.sub(r"([\\`*_|<>\[\]$&~])", r"\\\1", " ".join(str(words).split()))


@cache
def _templates(package: str) -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("ratecheck.report")]),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "metric": metric_label,
        "number": lambda value, digits=3: _minus(text.number(value, digits)),
        "interval": lambda ends, digits=3: _minus(text.interval_text(ends, digits)),
        "size": text.size_text,
        "exp": text.exp_text,
        "parameters": text.parameters_text,
        "claim": wording.claim_text,
        "html": _html,
        "latex": _latex,
        "markdown": _markdown,
        "markdown_cell": lambda cell: (
            cell.text if cell.kind == "number" and not cell.formula else _markdown(cell.text)
        ),
        "png": lambda image: f"data:image/png;base64,{b64encode(image).decode()}",
    }
    templates.globals |= {
        "wording": wording,
        "remarks": notes.remarks,
        "scale": phrases.scale,
        "sheets": sheets,
        "max_rhat": MAX_RHAT,
        "min_ess": MIN_ESS,
    }
    return templates
